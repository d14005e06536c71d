//! What the gateway and a supervisor say to each other.
//!
//! The control socket is the supervisor's standard input. The gateway sends a [`Setup`], and the
//! supervisor answers with descriptors for its own process and for the proxy's port. From then
//! on the gateway only sends descriptors: a new socket for each operation, and perhaps its input.
//! That socket carries one [`Request`], any output, and a `Result` to finish.

use std::{
    io::{self, IoSlice, IoSliceMut, Read},
    mem::MaybeUninit,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
};

use novo_workspaces::{ListQuery, ReadQuery, SearchQuery};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::Limits;

pub(super) const HEADER_BYTES: usize = 5;
pub(super) const CHUNK_BYTES: usize = 64 << 10;
const MAX_FRAME_BYTES: usize = 16 << 20;
const DESCRIPTOR_SPACE: usize = rustix::cmsg_space!(ScmRights(2));

#[derive(Serialize, Deserialize)]
pub(super) struct Setup {
    pub(super) limits: Limits,
    pub(super) git_config: String,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    /// Closing the socket kills the command.
    Exec {
        program: String,
        arguments: Vec<String>,
        environment: Vec<(String, String)>,
    },
    Read(ReadQuery),
    /// Copies the input to this path.
    Write(String),
    List(ListQuery),
    Search(SearchQuery),
}

/// Where the bytes that were read lie in their file.
#[derive(Serialize, Deserialize)]
pub(super) struct Extent {
    pub(super) offset: u64,
    pub(super) size: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Channel {
    Json = 0,
    Stdout = 1,
    Stderr = 2,
}

pub(super) fn frame(channel: Channel, payload: &[u8]) -> Vec<u8> {
    let length = u32::try_from(payload.len()).unwrap_or(u32::MAX);
    [&[channel as u8][..], &length.to_le_bytes(), payload].concat()
}

pub(super) fn json_frame(message: &impl Serialize) -> Vec<u8> {
    frame(Channel::Json, &serde_json::to_vec(message).expect("messages are plain JSON data"))
}

pub(super) fn parse_header(
    [channel, length @ ..]: [u8; HEADER_BYTES],
) -> io::Result<(Channel, usize)> {
    let channels = [Channel::Json, Channel::Stdout, Channel::Stderr];
    let length = u32::from_le_bytes(length) as usize;
    match channels.get(usize::from(channel)) {
        Some(&channel) if length <= MAX_FRAME_BYTES => Ok((channel, length)),
        _ => Err(io::Error::other("a message is malformed or too long")),
    }
}

pub(super) fn read_json<T: DeserializeOwned>(mut socket: impl Read) -> io::Result<T> {
    let mut header = [0; HEADER_BYTES];
    socket.read_exact(&mut header)?;
    let mut payload = vec![0; parse_header(header)?.1];
    socket.read_exact(&mut payload)?;
    Ok(serde_json::from_slice(&payload)?)
}

/// Sends one or two descriptors.
pub(super) fn send_descriptors(
    socket: impl AsFd,
    descriptors: &[BorrowedFd<'_>],
) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(socket, &[IoSlice::new(&[0])], &mut ancillary, SendFlags::NOSIGNAL)?;
    Ok(())
}

pub(super) fn receive_descriptors(socket: impl AsFd) -> io::Result<[Option<OwnedFd>; 2]> {
    let mut space = [MaybeUninit::uninit(); DESCRIPTOR_SPACE];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    let received = rustix::io::retry_on_intr(|| {
        recvmsg(&socket, &mut [IoSliceMut::new(&mut [0])], &mut ancillary, RecvFlags::CMSG_CLOEXEC)
    })?;
    if received.bytes == 0 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(match ancillary.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(mut each)) => [each.next(), each.next()],
        _ => [None, None],
    })
}
