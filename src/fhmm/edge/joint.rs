//! The joint state of all appliances, and a change of it.

/// A joint state: four bits for each appliance's state. Zero is all off.
pub type Key = u128;
/// A key as a vector can shuffle it, lowest byte first.
pub type KeyBytes = [u8; size_of::<Key>()];
pub const KEY_BITS: usize = 4;

/// One appliance's change of state. States are numbered through all chains.
#[derive(Clone, Copy)]
pub struct Edge {
    /// Turns the key before the change into the key after it, by exclusive or.
    pub flip: Key,
    pub from: u16,
    pub to: u16,
    pub step_watts: f32,
}
