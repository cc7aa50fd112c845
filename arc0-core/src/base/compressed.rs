//! Holds many texts in little memory, so that any one of them can be read without the others.

use std::{
    io::{Read, Write},
    ops::Range,
};

use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};

/// Texts are compressed together until they pass this size. Larger blocks would be smaller in all, and slower to read.
const BLOCK_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(crate) struct CompressedTexts {
    blocks: Vec<Box<[u8]>>,
    /// For each text, its block and its place in that block's contents.
    places: Vec<(u32, Range<u32>)>,
}

impl CompressedTexts {
    pub(crate) fn len(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn get(&self, position: usize) -> Option<String> {
        let (block, place) = self.places.get(position)?;
        let mut contents = vec![0; place.end as usize];
        DeflateDecoder::new(&**self.blocks.get(*block as usize)?).read_exact(&mut contents).ok()?;
        String::from_utf8(contents.split_off(place.start as usize)).ok()
    }

    /// Returns the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.len() + 32).sum::<usize>() + size_of_val(&*self.places)
    }

    fn add_block(&mut self, contents: &mut String) {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        // Writing to memory doesn't fail.
        let block = encoder.write_all(contents.as_bytes()).and_then(|()| encoder.finish()).unwrap_or_default();
        self.blocks.push(block.as_slice().into());
        contents.clear();
    }
}

impl<T: AsRef<str>> FromIterator<T> for CompressedTexts {
    fn from_iter<I: IntoIterator<Item = T>>(texts: I) -> Self {
        let (mut all, mut contents) = (Self::default(), String::new());
        for text in texts {
            let start = contents.len() as u32;
            contents.push_str(text.as_ref());
            all.places.push((all.blocks.len() as u32, start..contents.len() as u32));
            if contents.len() >= BLOCK_BYTES {
                all.add_block(&mut contents);
            }
        }
        if all.places.last().is_some_and(|(block, _)| *block as usize == all.blocks.len()) {
            all.add_block(&mut contents);
        }
        all.places.shrink_to_fit();
        all
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_text_comes_back_as_it_was(parts in prop::collection::vec(("[aé😀]{0,3}", 0..2_000usize), 0..12)) {
            let texts: Vec<String> = parts.iter().map(|(text, times)| text.repeat(*times)).collect();
            let compressed: CompressedTexts = texts.iter().collect();
            let read: Vec<String> = (0..=texts.len()).filter_map(|position| compressed.get(position)).collect();
            prop_assert_eq!(read, texts);
        }
    }
}
