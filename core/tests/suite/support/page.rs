//! A page whose bytes a test may patch.

use std::ops::{Deref, DerefMut};

use heapscan::page::{Line, Page, PageWriter};
use heapscan::tuple::{Layout, Origin, Value};

pub(crate) const SIZES: [usize; 6] = [1024, 2048, 4096, 8192, 16384, 32768];

pub(crate) const UNUSED: u32 = 0;
pub(crate) const NORMAL: u32 = 1;
pub(crate) const REDIRECT: u32 = 2;
pub(crate) const DEAD: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TestPage(Vec<u64>);

impl TestPage {
    pub(crate) fn zeros(size: usize) -> Self {
        Self(vec![0; size / 8])
    }

    pub(crate) fn of<'v>(size: usize, layout: &Layout<'_>, rows: impl IntoIterator<Item = Vec<Value<'v>>>) -> Self {
        let mut page = Self::zeros(size);
        let mut writer = page.writer();
        for row in rows {
            writer.insert(layout, row, Origin::FROZEN).unwrap();
        }
        page
    }

    pub(crate) fn writer(&mut self) -> PageWriter<'_> {
        PageWriter::open(self, 0).unwrap()
    }

    pub(crate) fn view(&self) -> Page<'_> {
        Page::new(self).unwrap()
    }

    pub(crate) fn position(&self, line: u16) -> usize {
        let Ok(Line::Normal { position, .. }) = self.view().line(line) else { panic!("line {line} has no tuple") };
        position.into()
    }

    pub(crate) fn put<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        self[at..at + N].copy_from_slice(&bytes);
    }

    pub(crate) fn set_line(&mut self, line: u16, state: u32, position: usize, length: usize) {
        self.put(20 + 4 * usize::from(line), (position as u32 | state << 15 | (length as u32) << 17).to_le_bytes());
    }
}

impl Deref for TestPage {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for TestPage {
    fn deref_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
