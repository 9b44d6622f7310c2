// Seeded bugs in Rust; see bugs.c.

#[inline(never)]
fn pick(items: &[u32], index: usize) -> u32 {
    items[index] // BUG panic
}

#[inline(never)]
fn descend(depth: usize) -> usize {
    let frame = [depth; 32];
    if depth == usize::MAX {
        return 0;
    }
    descend(depth + 1) + unsafe { std::ptr::read_volatile(&frame[3]) }
}

fn main() {
    let bug = std::env::args().nth(1).unwrap_or_default();
    if bug == "panic" {
        println!("{}", pick(&[1, 2, 3], bug.len()));
    } else {
        println!("{}", descend(0));
    }
}
