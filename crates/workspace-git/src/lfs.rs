//! The contents of a checkout's Git LFS files. The gateway downloads them and streams them in.

use std::collections::BTreeSet;

use futures_util::{StreamExt as _, future::BoxFuture, stream};
use novo_git_boundary::{GitRemote, LfsDownload, LfsObject};
use novo_grants::Permit;
use novo_replies::ToolError;
use tokio::io::AsyncReadExt as _;

use crate::{
    CheckoutError,
    tree::{Step, WorkTree},
};

const FILTER: &str = concat!(include_str!("tree/lfs-store.sh"), include_str!("tree/lfs-filter.sh"));
/// For one checkout. The next one goes on with the rest.
const MAX_LFS_BYTES: u64 = 4 << 30;
const MAX_LFS_FILES: usize = 10_000;
const MAX_PARALLEL_DOWNLOADS: usize = 8;

/// The LFS files that are still pointers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LeftPointers {
    pub count: usize,
    /// Why the first of them is.
    pub reason: String,
}

pub(crate) async fn fill(
    tree: &WorkTree,
    remote: &dyn GitRemote,
    permit: &Permit,
) -> Result<Option<LeftPointers>, CheckoutError> {
    let lacking = lacking(&tree.run_long(Step::LFS_LIST, &[], Some(&mut FILTER.as_bytes())).await?);
    let mut total = 0_u64;
    let within_limits = lacking.iter().take(MAX_LFS_FILES).take_while(|object| {
        total = total.saturating_add(object.size);
        total <= MAX_LFS_BYTES
    });
    let (now, mut count, mut reason) = (&lacking[..within_limits.count()], lacking.len(), None);
    for batch in now.chunks(LfsObject::MAX_BATCH) {
        let downloads = match remote.lfs_downloads(permit, batch).await {
            Ok(downloads) => downloads,
            Err(error) => {
                reason.get_or_insert(ToolError::from(error).message);
                break;
            }
        };
        let mut receiving: Vec<BoxFuture<'_, _>> = Vec::new();
        for object in batch {
            if let Some(download) = downloads.get(&object.oid) {
                receiving.push(Box::pin(receive(tree, object, &**download)));
            } else {
                reason.get_or_insert_with(|| "GitHub does not have their content".to_owned());
            }
        }
        let mut received = stream::iter(receiving).buffer_unordered(MAX_PARALLEL_DOWNLOADS);
        while let Some(outcome) = received.next().await {
            match outcome {
                Ok(()) => count -= 1,
                Err(error) => drop(reason.get_or_insert(ToolError::from(error).message)),
            }
        }
    }
    tree.run(Step::LFS_PLACE, &[], None).await?;
    let over_limit = || {
        format!(
            "one checkout downloads at most {MAX_LFS_FILES} of them and {} GiB. Check out again \
             for more",
            MAX_LFS_BYTES >> 30
        )
    };
    Ok((count > 0).then(|| LeftPointers { count, reason: reason.unwrap_or_else(over_limit) }))
}

async fn receive(
    tree: &WorkTree,
    object: &LfsObject,
    download: &dyn LfsDownload,
) -> Result<(), CheckoutError> {
    let mut content = download.open().await?.take(object.size);
    tree.run(Step::LFS_RECEIVE, &[object.oid.as_str()], Some(&mut content)).await.map(drop)
}

/// Reads the output of `lfs-list.sh`. Each object comes once, and the smallest first.
fn lacking(output: &str) -> Vec<LfsObject> {
    let listed: BTreeSet<(u64, &str)> = output
        .lines()
        .filter_map(|line| line.split_once(' '))
        .filter_map(|(oid, size)| Some((size.parse().ok()?, oid)))
        .collect();
    let object =
        |(size, oid): (u64, &str)| Some(LfsObject { oid: oid.to_owned().try_into().ok()?, size });
    listed.into_iter().filter_map(object).collect()
}
