//! Joins the engine to the web server, neither of which knows the other.

use std::sync::Arc;

use rdaq_engine::Monitor;
use serde_json::Value;

pub(crate) struct LiveInstrument(pub(crate) Arc<Monitor>);

fn document(content: impl serde::Serialize) -> Value {
    serde_json::to_value(content)
        .unwrap_or_else(|error| serde_json::json!({ "error": error.to_string() }))
}

impl rdaq_web::Instrument for LiveInstrument {
    fn status(&self) -> Value {
        document(self.0.status())
    }

    fn spectrum(&self, channel: Option<usize>) -> Option<Value> {
        self.0.spectrum(channel).map(document)
    }

    fn healthy(&self) -> bool {
        self.0.is_healthy()
    }

    fn reset_spectrum(&self) {
        self.0.reset_spectrum();
    }

    fn start_recording(&self) -> Result<(), String> {
        self.0.recorder().start().map_err(|error| error.to_string())
    }

    fn stop_recording(&self) -> Result<(), String> {
        self.0.recorder().stop().map_err(|error| error.to_string())
    }
}
