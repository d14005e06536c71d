//! Git is given the fetch that was checked, and no name in a push can add a line to its report.

#![no_main]

use novo_git_boundary::protocol::{PushRequest, UploadRequest, Version};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    for version in [Version::V0, Version::V2] {
        if let Ok(UploadRequest::Fetch(request)) = UploadRequest::read(version, body) {
            let again = UploadRequest::read(version, request.write().as_bytes());
            assert_eq!(again, Ok(UploadRequest::Fetch(request)));
        }
    }
    if let Ok(request) = PushRequest::read(body) {
        let reasons =
            vec![Some(String::from_utf8_lossy(body).into_owned()); request.commands.len()];
        assert!(request.report(&reasons).matches('\n').count() <= request.commands.len() + 1);
    }
    let _ = PushRequest::read_options(body);
});
