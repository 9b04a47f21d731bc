//! Parquet's encodings, always in whole bytes. That makes numbers a little larger than the library's writer would, and
//! several times quicker to write.

/// A text after its length, as `PLAIN` has it.
pub(super) fn push_plain(text: &[u8], page: &mut Vec<u8>) {
    page.extend((text.len() as u32).to_le_bytes());
    page.extend_from_slice(text);
}

/// `DELTA_BINARY_PACKED`: in each block, the least step and what every step adds to it.
pub(super) fn push_deltas(values: &[i64], page: &mut Vec<u8>) {
    const BLOCK: usize = 128;
    const MINIBLOCKS: usize = 4;
    let zigzag = |number: i64| (number << 1 ^ number >> 63).cast_unsigned();

    let mut previous = values.first().copied().unwrap_or(0);
    for number in [BLOCK as u64, MINIBLOCKS as u64, values.len() as u64, zigzag(previous)] {
        push_varint(number, page);
    }
    let (mut steps, mut packed) = ([0; BLOCK], [0; 8 * BLOCK + 8]);
    for block in values.get(1..).unwrap_or_default().chunks(BLOCK) {
        let (mut least, mut most) = (i64::MAX, i64::MIN);
        for (step, &value) in steps.iter_mut().zip(block) {
            *step = value.wrapping_sub(std::mem::replace(&mut previous, value));
            (least, most) = (least.min(*step), most.max(*step));
        }
        steps[block.len()..].fill(least);
        let width = (u64::BITS - most.abs_diff(least).leading_zeros()).div_ceil(8) as usize;
        push_varint(zigzag(least), page);
        page.extend([8 * width as u8; MINIBLOCKS]);
        if width > 0 {
            for (index, step) in steps.iter().enumerate() {
                packed[index * width..][..8].copy_from_slice(&step.wrapping_sub(least).to_le_bytes());
            }
            page.extend_from_slice(&packed[..block.len().next_multiple_of(BLOCK / MINIBLOCKS) * width]);
        }
    }
}

/// Places in a dictionary, in the hybrid encoding: one repeated value, or one packed run.
pub(super) fn push_places(places: impl Iterator<Item = u32> + Clone, page: &mut Vec<u8>) {
    let (mut count, mut least, mut most) = (0usize, u32::MAX, 0);
    places.clone().for_each(|place| (count, least, most) = (count + 1, least.min(place), most.max(place)));
    let width = most.max(1).ilog2() as usize / 8 + 1;
    page.push(width as u8 * 8);
    if least >= most {
        push_varint((count as u64) << 1, page);
        return page.extend(&most.to_le_bytes()[..width]);
    }
    push_varint((count.div_ceil(8) as u64) << 1 | 1, page);
    let end = page.len() + count.next_multiple_of(8) * width;
    match width {
        1 => page.extend(places.map(|place| place as u8)),
        _ => page.extend(places.flat_map(|place| place.to_le_bytes().into_iter().take(width))),
    }
    page.resize(end, 0);
}

/// Definition levels: which rows have a value, given that `present` of them do.
pub(super) fn push_presence<R>(rows: &[R], present: usize, has_value: impl Fn(&R) -> bool, page: &mut Vec<u8>) {
    let mut run = Vec::new();
    if present == 0 || present == rows.len() {
        push_varint((rows.len() as u64) << 1, &mut run);
        run.push((present > 0).into());
    } else {
        push_varint((rows.len().div_ceil(8) as u64) << 1 | 1, &mut run);
        run.extend(rows.chunks(8).map(|rows| rows.iter().rfold(0, |bits, row| bits << 1 | u8::from(has_value(row)))));
    }
    push_plain(&run, page);
}

fn push_varint(mut number: u64, page: &mut Vec<u8>) {
    while number >= 0x80 {
        page.push(number as u8 | 0x80);
        number >>= 7;
    }
    page.push(number as u8);
}
