use std::path::Path;

/// Writes `ca.pem`, and `api.pem` with `api.key`, which it signed for 127.0.0.1.
pub fn make_certificates(folder: &Path) {
    for details in [
        "-subj /CN=ca -keyout ca.key -out ca.pem",
        "-subj /CN=api -keyout api.key -out api.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
    ] {
        let arguments =
            format!("req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 {details}");
        let mut openssl = std::process::Command::new("openssl");
        let output =
            openssl.args(arguments.split(' ')).current_dir(folder).output().expect("openssl runs");
        assert!(output.status.success(), "{output:?}");
    }
}
