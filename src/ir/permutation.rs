//! A one-to-one map of indices, in which two can trade their images.

use alloc::vec::Vec;

/// Past the end of its tables, an index is its own image. So an unused one costs no memory.
#[derive(Clone, Default)]
pub(crate) struct Permutation {
    images: Vec<u32>,
    origins: Vec<u32>,
}

impl Permutation {
    #[inline]
    pub(crate) fn image(&self, index: u32) -> u32 {
        *self.images.get(index as usize).unwrap_or(&index)
    }

    #[inline]
    pub(crate) fn origin(&self, image: u32) -> u32 {
        *self.origins.get(image as usize).unwrap_or(&image)
    }

    /// Exchanges what two images stand for.
    pub(crate) fn trade(&mut self, a: u32, b: u32) {
        let added = self.origins.len() as u32..=a.max(b);
        self.images.extend(added.clone());
        self.origins.extend(added);
        self.origins.swap(a as usize, b as usize);
        for image in [a, b] {
            self.images[self.origins[image as usize] as usize] = image;
        }
    }
}
