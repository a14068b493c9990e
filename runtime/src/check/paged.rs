//! An endless array that takes memory only where it has been written to.

const PAGE: usize = 256;

#[derive(Default)]
pub(super) struct Paged<T>(Vec<Option<Box<[T; PAGE]>>>);

impl<T: Copy + Default> Paged<T> {
    #[inline]
    pub fn get(&self, index: usize) -> T {
        self.0.get(index / PAGE).and_then(Option::as_ref).map_or_else(T::default, |page| page[index % PAGE])
    }

    #[inline]
    pub fn get_mut(&mut self, index: usize) -> &mut T {
        if index / PAGE >= self.0.len() {
            self.grow(index / PAGE + 1);
        }
        &mut self.0[index / PAGE].get_or_insert_with(Self::new_page)[index % PAGE]
    }

    #[cold]
    fn grow(&mut self, pages: usize) {
        self.0.resize(pages, None);
    }

    #[cold]
    fn new_page() -> Box<[T; PAGE]> {
        Box::new([T::default(); PAGE])
    }

    /// In ascending order, and with at least the elements that have been written to.
    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        let pages = self.0.iter().enumerate().filter_map(|(number, page)| Some((number * PAGE, page.as_deref()?)));
        pages.flat_map(|(first, page)| (first..).zip(page.iter().copied()))
    }
}
