// heavy and light call one leaf, in the ratio 3:1.
static mut SINK: u64 = 1;

#[inline(never)]
fn leaf(steps: u32) {
    let mut x = unsafe { std::ptr::read_volatile(std::ptr::addr_of!(SINK)) };
    for _ in 0..steps {
        x = x.wrapping_mul(31).wrapping_add(x >> 7);
    }
    store(x);
}

fn store(x: u64) {
    unsafe { std::ptr::write_volatile(std::ptr::addr_of_mut!(SINK), x) }
}

#[inline(never)]
fn heavy(steps: u32) {
    leaf(steps);
    leaf(steps);
    leaf(steps);
    store(3);
}

#[inline(never)]
fn light(steps: u32) {
    leaf(steps);
    store(5);
}

fn main() {
    for i in 0..200 {
        // Rounds of one length could keep step with the samples.
        let steps = 200_000 + i * 7919 % 201 * 1000;
        heavy(steps);
        light(steps);
    }
}
