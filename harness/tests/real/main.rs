//! Tests that need real brokers, registries, an engine or a browser. They are ignored unless asked for.

mod applications;
mod cleanup;
mod cluster;
mod diagnoses;
mod driver_host;
mod faults;
mod gate_base;
mod go;
mod html_report;
mod images;
mod incidents;
mod java;
mod machine_faults;
mod node;
mod offsets;
mod planted_driver;
mod python;
mod regressions;
mod ruby;
mod run;
mod rust;
mod security;
mod starvation;
mod support;
mod upgrade;
mod wire;
