//! The YAML config and the quantities that users type.
