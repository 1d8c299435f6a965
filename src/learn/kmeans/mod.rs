//! k-means clustering.
//!
//! [`fit`] seeds Lloyd's iterations with k-means++ and keeps the best of a few starts; [`refine`] iterates from centres
//! that the caller gives. One iteration costs rows × centres × columns. `silhouette` says how well a clustering
//! separates. For a single column, [`Line`] sorts once and then iterates in time that hardly depends on the number of
//! values.

mod line;
mod lloyd;
mod silhouette;

pub use line::{Line, LineClusters};
pub use lloyd::{Clusters, fit, refine};
pub use silhouette::silhouette;
