//! `tokend serve`: listens, loads the models, reloads on demand, and finishes open requests before it exits.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;
use tokio::{runtime, task, time};

use super::{Errors, logging};
use crate::config::{Settings, Source};
use crate::hub::HubClient;
use crate::server::Service;
use crate::server::http;
use crate::server::memory::when_idle;
use crate::server::watch::Watch;

pub fn run(source: Source, flags: Settings) -> Result<(), Errors> {
    // The watch starts before the config is read, so that it misses no change.
    let watch = source.folder().map(Watch::new);
    let (config, hub) = source.open();
    Errors::of(&config.errors).into_result()?;
    let settings = flags.or(config.settings);
    logging::start(&settings);
    let service = Service::new(&settings, source, config.definitions).map_err(|error| Errors::of([error]))?;
    let mut builder = runtime::Builder::new_multi_thread();
    let runtime = builder.worker_threads(settings.threads()).on_thread_park(when_idle(&settings)).enable_all().build();
    let runtime = runtime.map_err(cannot("start threads"))?;
    let outcome = runtime.block_on(serve(&settings, Arc::new(service), hub, watch));
    // A download under way must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Listens first and loads meanwhile, so that probes are answered from the start.
async fn serve(settings: &Settings, service: Arc<Service>, hub: HubClient, watch: Option<Watch>) -> Result<(), Errors> {
    let watch_for = |kind| signal(kind).map_err(cannot("watch for signals"));
    let (mut terminate, mut interrupt) = (watch_for(SignalKind::terminate())?, watch_for(SignalKind::interrupt())?);
    let hangup = watch_for(SignalKind::hangup())?;

    let listen = format!("listen on {}", settings.listen());
    let listener = http::bind(settings.listen()).await.map_err(cannot(&listen))?;
    let address = listener.local_addr().map_err(cannot(&listen))?;
    // The bound address, since a name may stand for any. Nothing has been accepted yet.
    let is_open = !address.ip().to_canonical().is_loopback() && !service.api_keys.are_set();
    if is_open && !settings.no_auth() {
        return Err(Errors::of([format!(
            "anyone who can reach {} could use this server, because no API key is set; set TOKEND_API_KEYS or \
             `api_keys_file`, or pass --no-auth (TOKEND_NO_AUTH=true) if you intend that",
            settings.listen()
        )]));
    }
    tracing::info!(%address, threads = settings.threads(), "listening");
    if is_open {
        tracing::warn!("anyone who can reach this address can use the server, because no API key is set");
    }
    let (stop, stopped) = oneshot::channel::<()>();
    let router = http::router(service.clone());
    let server = tokio::spawn(http::serve(listener, router, service.clone(), async { drop(stopped.await) }));
    tokio::spawn(service.clone().return_memory());

    let running = async {
        load(service.clone(), hub, address).await?;
        tokio::spawn(service.clone().retry_failed_models());
        if let Some((watch, period)) = watch.zip(settings.watch_period()) {
            reload_on_change(service.clone(), watch, period).map_err(cannot("start threads"))?;
        }
        reload_on(hangup, &service).await;
        Ok(())
    };
    // Only an orchestrator needs time to take this replica out of its rotation.
    let drain = tokio::select! {
        Err(errors) = running => return Err(errors),
        _ = terminate.recv() => settings.drain(),
        _ = interrupt.recv() => Duration::ZERO,
    };

    service.begin_stopping();
    tracing::info!("stopping");
    time::sleep(drain).await;
    drop(stop);
    if time::timeout(settings.stop_deadline(), server).await.is_err() {
        tracing::warn!("requests were still open at the deadline");
    }
    tracing::info!("stopped");
    Ok(())
}

/// Fails with the fault of each model that the service cannot start without.
async fn load(service: Arc<Service>, hub: HubClient, address: SocketAddr) -> Result<(), Errors> {
    let key = if service.api_keys.are_set() { r#" -H "Authorization: Bearer $TOKEND_API_KEY""# } else { "" };
    let models = task::spawn_blocking(move || service.load(&hub)).await.map_err(cannot("load the models"))?;
    Errors::of_models(models.entries().filter(|entry| !entry.definition.optional && !entry.is_lazy)).into_result()?;
    let names: Vec<_> =
        models.entries().filter(|entry| entry.error().is_none()).map(|entry| &entry.definition.name).collect();
    let call = names.first().map(|model| {
        let body = serde_json::json!({"model": model, "text": "Hello, world!"});
        format!("curl {address}/v1/encode{key} -d '{}'", body.to_string().replace('\'', r"\u0027"))
    });
    let playground = format_args!("http://{address}/");
    tracing::info!(models = names.len(), playground, r#try = call.map(tracing::field::display), "ready");
    Ok(())
}

async fn reload_on(mut signal: Signal, service: &Arc<Service>) {
    while signal.recv().await.is_some() {
        let service = service.clone();
        // A reload logs its own outcome, and so does a panic.
        let _ = task::spawn_blocking(move || service.reload()).await;
    }
}

fn reload_on_change(service: Arc<Service>, mut watch: Watch, period: Duration) -> io::Result<()> {
    let watcher = move || {
        loop {
            thread::sleep(period);
            if watch.has_changed() {
                service.reload();
            }
        }
    };
    thread::Builder::new().name("watch".into()).spawn(watcher).map(drop)
}

fn cannot<E: std::error::Error>(what: &str) -> impl FnOnce(E) -> Errors {
    move |error| Errors::of([format!("cannot {what}: {error}")])
}
