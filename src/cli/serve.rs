//! `tokend serve`

use std::io;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;
use tokio::{runtime, task, time};

use super::{Faults, logging};
use crate::http;
use crate::model::load::Hub;
use crate::service::Service;
use crate::service::config::{Config, Settings};

pub fn run((config, hub): (Config, Hub), flags: Settings) -> Result<(), Faults> {
    Faults::of(&config.faults).into_result()?;
    let settings = flags.or(config.settings);
    logging::start(&settings);
    let service = Service::new(&settings, config.definitions).map_err(cannot("start threads"))?;
    let runtime = runtime::Builder::new_multi_thread().worker_threads(settings.threads()).enable_all().build();
    let runtime = runtime.map_err(cannot("start threads"))?;
    let outcome = runtime.block_on(serve(&settings, Arc::new(service), hub));
    // A download under way must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

/// Listens first and loads meanwhile, so that probes are answered from the start.
async fn serve(settings: &Settings, service: Arc<Service>, hub: Hub) -> Result<(), Faults> {
    let signalled = stop_signal().map_err(cannot("watch for signals"))?;
    let listen = format!("listen on {}", settings.listen());
    let listener = TcpListener::bind(settings.listen()).await.map_err(cannot(&listen))?;
    tracing::info!(address = %listener.local_addr().map_err(cannot(&listen))?, "listening");

    let (stop, stopped) = oneshot::channel::<()>();
    let server = tokio::spawn(http::serve(listener, service.clone(), async { drop(stopped.await) }));
    tokio::select! {
        Err(faults) = load(service, hub) => return Err(faults),
        () = signalled => {}
    }

    tracing::info!("stopping");
    drop(stop);
    if time::timeout(settings.stop_deadline(), server).await.is_err() {
        tracing::warn!("requests were still open at the deadline");
    }
    tracing::info!("stopped");
    Ok(())
}

/// Fails with the fault of each model that the service cannot start without.
async fn load(service: Arc<Service>, hub: Hub) -> Result<(), Faults> {
    let loading = task::spawn_blocking(move || {
        let (mut faults, mut models) = (Faults::default(), 0);
        for (definition, outcome) in service.registry.load(&hub) {
            match outcome {
                Ok(_) => models += 1,
                Err(_) if definition.optional => {}
                Err(fault) => faults.add_for_model(&definition.name, fault),
            }
        }
        faults.into_result().inspect(|()| tracing::info!(models, "ready"))
    });
    loading.await.map_err(cannot("load the models"))?
}

/// Resolves on SIGTERM or SIGINT, from the moment this returns.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn cannot<E: std::error::Error>(what: &str) -> impl FnOnce(E) -> Faults {
    move |error| Faults::of([format!("cannot {what}: {error}")])
}
