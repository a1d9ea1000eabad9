//! The acquisition loop and its accounts.
