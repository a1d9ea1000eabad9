//! The test pattern: 32-bit little-endian words, each its own byte offset divided by 4.

/// Fills `bytes` with the pattern from byte `offset` on, which need not start a word.
pub(crate) fn fill(offset: u64, bytes: &mut [u8]) {
    let lead = (offset.wrapping_neg() % 4) as usize;
    let (head, aligned) = bytes.split_at_mut(lead.min(bytes.len()));
    let (words, tail) = aligned.as_chunks_mut();

    let partial = ((offset / 4) as u32).to_le_bytes();
    head.copy_from_slice(&partial[4 - lead..][..head.len()]);
    let mut next = offset.div_ceil(4) as u32;
    for word in words {
        *word = next.to_le_bytes();
        next = next.wrapping_add(1);
    }
    tail.copy_from_slice(&next.to_le_bytes()[..tail.len()]);
}
