//! Modelled signals and the paced source that plays them.
