//! Chooses a URL's proxy from the environment, by curl's rules.
//!
//! ureq's own rules differ: one proxy serves every scheme, and `NO_PROXY` covers no subdomain or network.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// curl's port for a proxy that names none, unless it speaks TLS.
const DEFAULT_PORT: u16 = 1080;

/// The variable that names the proxy for `url`, and its value.
pub fn choose(url: &Uri, variable: impl Fn(&str) -> Option<String>) -> Option<(&'static str, String)> {
    let first_set = |names: &[&'static str]| {
        names.iter().find_map(|&name| Some((name, variable(name).filter(|value| !value.is_empty())?)))
    };
    let host = url.host()?;
    if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(host, &list)) {
        return None;
    }
    let for_scheme = match url.scheme_str()? {
        "https" => first_set(&["https_proxy", "HTTPS_PROXY"]),
        // curl never reads `HTTP_PROXY`, because under CGI a request's `Proxy` header sets it. Elsewhere it is safe.
        _ if variable("REQUEST_METHOD").is_some() => first_set(&["http_proxy"]),
        _ => first_set(&["http_proxy", "HTTP_PROXY"]),
    };
    for_scheme.or_else(|| first_set(&["all_proxy", "ALL_PROXY"]))
}

pub fn parse(address: &str) -> Result<Proxy, ureq::Error> {
    let proxy = Proxy::new(address)?;
    match proxy.uri().authority() {
        Some(authority) if authority.port().is_none() && proxy.protocol() != ProxyProtocol::Https => {
            Proxy::new(&format!("{}://{authority}:{DEFAULT_PORT}", proxy.protocol()))
        }
        _ => Ok(proxy),
    }
}

/// Whether `list`, a value of `NO_PROXY`, covers `host`. No name is resolved.
fn is_exempt(host: &str, list: &str) -> bool {
    if list == "*" {
        return true;
    }
    let mut entries = list.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
    match host.trim_matches(['[', ']']).parse::<IpAddr>() {
        Ok(address) => entries.any(|entry| {
            entry.parse() == Ok(address) || entry.parse::<IpNet>().is_ok_and(|network| network.contains(&address))
        }),
        Err(_) => {
            let with_leading_dot = |name: &str| format!(".{}", name.trim_matches('.').to_ascii_lowercase());
            entries.any(|entry| with_leading_dot(host).ends_with(&with_leading_dot(entry)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, set: &[&str]) -> Option<&'static str> {
        choose(&url.parse().unwrap(), |name| set.contains(&name).then(|| "proxy".into())).map(|(name, _)| name)
    }

    #[test]
    fn a_scheme_has_its_own_variable_and_lower_case_comes_first() {
        assert_eq!(chosen("http://a", &["HTTPS_PROXY", "https_proxy"]), None);
        assert_eq!(chosen("https://a", &["HTTP_PROXY", "http_proxy"]), None);
        assert_eq!(chosen("https://a", &["ALL_PROXY", "HTTPS_PROXY", "https_proxy"]), Some("https_proxy"));
        assert_eq!(chosen("https://a", &["ALL_PROXY", "http_proxy"]), Some("ALL_PROXY"));
        assert_eq!(chosen("http://a", &["all_proxy", "HTTP_PROXY"]), Some("HTTP_PROXY"));
        assert_eq!(chosen("http://a", &["REQUEST_METHOD", "HTTP_PROXY"]), None);
    }

    /// The answers are curl 7.88's, and for the IPv6 network its manual's.
    #[test]
    fn no_proxy_holds_domains_addresses_and_networks() {
        for (host, list, expected) in [
            ("example.test", "*", true),
            ("127.0.0.1", "*", true),
            ("example.test", "other,*", false),
            ("example.test", "other, EXAMPLE.test", true),
            ("www.example.test", "example.test", true),
            ("example.test", ".example.test", true),
            ("example.test.", "example.test", true),
            ("notexample.test", "example.test", false),
            ("www.example.test", "*.example.test", false),
            ("localhost", "127.0.0.1", false),
            ("127.0.0.1", "0.0.1", false),
            ("127.0.0.1", "127.0.0.0/8", true),
            ("127.0.1.1", "127.0.0.0/24", false),
            ("[::1]", "::1", true),
            ("[::1]", "::/64", true),
        ] {
            assert_eq!(is_exempt(host, list), expected, "{host} in {list}");
        }
    }

    #[test]
    fn a_proxy_without_a_port_has_curls() {
        let ports = ["proxy", "http://me:pw@proxy/", "https://proxy", "socks5h://proxy", "proxy:80"]
            .map(|address| parse(address).unwrap().port());
        assert_eq!(ports, [1080, 1080, 443, 1080, 80]);
    }
}
