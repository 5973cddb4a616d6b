// heavy and light call one leaf, in the ratio 3:1.
static mut SINK: u64 = 1;

#[inline(never)]
fn leaf() {
    let mut x = unsafe { std::ptr::read_volatile(std::ptr::addr_of!(SINK)) };
    for _ in 0..300_000 {
        x = x.wrapping_mul(31).wrapping_add(x >> 7);
    }
    store(x);
}

fn store(x: u64) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), x) }
}

#[inline(never)]
fn heavy() {
    leaf();
    leaf();
    leaf();
    store(3);
}

#[inline(never)]
fn light() {
    leaf();
    store(5);
}

fn main() {
    for _ in 0..200 {
        heavy();
        light();
    }
}
