use anyhow::Result;

use super::{ClientRequest, Ecosystem, Installed, Origin};
use crate::machine::Machine;

pub struct Go;

#[async_trait::async_trait]
impl Ecosystem for Go {
    async fn releases(&self, _: &Machine, _: &ClientRequest) -> Result<Vec<String>> {
        todo!()
    }

    async fn install(&self, _: &Machine, _: &ClientRequest, _: Origin<'_>) -> Result<Installed> {
        todo!()
    }
}
