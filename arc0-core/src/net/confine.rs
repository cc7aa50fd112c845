//! Whether a URL stays under a base URL, however a server reads its path.

use percent_encoding::percent_decode;
use url::Url;

/// A proxy, a server and a framework may each decode once.
const DECODINGS: usize = 3;

pub(super) fn is_under(base: &Url, url: &Url) -> bool {
    let rest = url.path().strip_prefix(base.path().trim_end_matches('/'));
    (url.scheme(), url.host(), url.port()) == (base.scheme(), base.host(), base.port())
        && url.username().is_empty()
        && url.password().is_none()
        && rest.is_some_and(|rest| (rest.is_empty() || rest.starts_with('/')) && !may_climb(rest))
}

/// Whether some server would find a `.` or `..` segment in `path`.
pub(super) fn may_climb(path: &str) -> bool {
    if !path.contains(['.', '%']) {
        return false;
    }
    let mut decoded = path.as_bytes().to_vec();
    for _ in 0..DECODINGS {
        decoded = percent_decode(&decoded).collect();
    }
    decoded.split(|byte| matches!(byte, b'/' | b'\\')).any(|segment| {
        // Servlet containers drop `;…`, and C servers stop at NUL.
        let name = segment.split(|byte| matches!(byte, b';' | 0)).next().unwrap_or_default();
        matches!(name.trim_ascii(), b"." | b"..")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn under(url: &str) -> bool {
        is_under(&"https://api.test/v1".parse().unwrap(), &url.parse().unwrap())
    }

    #[test]
    fn paths_below_the_base_pass() {
        for path in ["", "/", "/a/b?x=../y", "/a%2Fb", "/a..b/.hidden", "/main...dev"] {
            assert!(under(&format!("https://api.test/v1{path}")), "{path}");
        }
    }

    #[test]
    fn every_way_out_is_closed() {
        for path in [
            "0",
            "/../x",
            "/%2e%2e/x",
            "/..%2fx",
            "/%252e%252e/x",
            "/..;/x",
            "/a%5c..%5c..%5cx",
            "/..%00/x",
            "/..%20/x",
        ] {
            assert!(!under(&format!("https://api.test/v1{path}")), "{path}");
        }
        for url in
            ["http://api.test/v1", "https://api.test:8443/v1", "https://api.test.evil.test/v1", "https://u@api.test/v1"]
        {
            assert!(!under(url), "{url}");
        }
    }
}
