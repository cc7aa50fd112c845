//! What listing, search and browsing share.

use crate::engine::{calls::admitted::Admitted, gate::pipeline::Gate};

/// Finds the actions that one caller can see. It only reads, and asks the gate's own checks what is visible.
#[derive(Clone, Copy)]
pub(crate) struct ActionFinder<'a> {
    pub(super) gate: &'a Gate,
    pub(super) admitted: &'a Admitted,
}

impl<'a> ActionFinder<'a> {
    pub(crate) fn new(gate: &'a Gate, admitted: &'a Admitted) -> Self {
        Self { gate, admitted }
    }
}
