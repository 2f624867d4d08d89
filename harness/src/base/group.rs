//! Grouping that keeps the order of its input.

use std::hash::Hash;

use indexmap::IndexMap;

/// Groups in the order of their first members.
pub fn group<T, K: Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}
