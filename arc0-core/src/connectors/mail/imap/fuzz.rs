//! The fuzz target for an IMAP server's lines. It panics if it finds a fault.

use super::{message::Fetched, names, reply, search};

/// A line must keep within its number of items, and any mailbox name must come back from its encoded form.
pub(crate) fn line(input: &[u8]) {
    const MAX_ITEMS: usize = 200;
    let items = reply::parse(input, &mut { MAX_ITEMS });
    assert!(items.len() <= MAX_ITEMS);
    search::uids_in(&[reply::parse(input, &mut { MAX_ITEMS })]);
    if let Some(message) = Fetched::from_line(items) {
        let _ =
            (message.summary(), message.whole(4_000), message.attachment(0, 4_000), message.has_text("SUBJECT", "é"));
    }
    let name = names::decode(&String::from_utf8_lossy(input));
    assert_eq!(names::decode(&names::encode(&name)), name);
}
