//! The learners that the jobs share.
