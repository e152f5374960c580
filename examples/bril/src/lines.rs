//! Lines and columns of a text.

pub(crate) struct Lines {
    starts: Vec<usize>,
    /// The offsets of the bytes that begin no character.
    inner_bytes: Vec<usize>,
}

impl Lines {
    pub(crate) fn new(text: &str) -> Self {
        let first = text.len() - text.trim_start_matches('\u{feff}').len();
        let breaks = text.match_indices(['\n', '\r']).map(|(at, _)| at);
        let breaks = breaks.filter(|&at| !text[at..].starts_with("\r\n"));
        let inner_bytes = (0..text.len()).filter(|&at| !text.is_char_boundary(at));
        Self {
            starts: [first].into_iter().chain(breaks.map(|at| at + 1)).collect(),
            inner_bytes: inner_bytes.collect(),
        }
    }

    /// The line and column of a byte offset. Both count from 1, and columns count characters.
    pub(crate) fn locate(&self, offset: u32) -> (usize, usize) {
        let offset = self.starts[0].max(offset as usize);
        let line = self.starts.partition_point(|&start| start <= offset);
        let characters = |end| end - self.inner_bytes.partition_point(|&at| at < end);
        let column = characters(offset) - characters(self.starts[line - 1]);
        (line, column + 1)
    }
}
