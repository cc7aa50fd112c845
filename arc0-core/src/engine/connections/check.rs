//! Finding out now whether a connection works.

use std::sync::Arc;

use crate::{
    connection::{Connection, Move, News, State},
    engine::{Engine, audit::Cause, oauth::freshness::Need},
    provider::ProviderError,
    types::{
        error::{Error, ErrorCode, Result},
        ids::{ProjectId, UserId},
    },
};

impl Engine {
    /// What it finds is in the connection's status. Only a provider's API that can't be asked is an error.
    pub(crate) async fn check_connection(
        self: &Arc<Self>,
        project: &ProjectId,
        user: &UserId,
        id: &str,
    ) -> Result<Connection> {
        let mut connection = self.managed_connection(project, user, id).await?.value;
        let usable =
            self.app_of(project, &connection).await?.filter(|served| served.agreed_destinations(&connection).is_some());
        let is_active = |connection: &Connection| matches!(connection.state, State::Active { .. });
        let Some(served) = usable.filter(|_| is_active(&connection)) else { return Ok(connection) };
        connection = match self.replace_token(project, &connection, Need::Now).await {
            Ok(renewed) if is_active(&renewed) => renewed,
            Err(error) if error.code() != ErrorCode::ProviderError => return Err(error),
            _ => return Ok(self.connection(project, &connection.id).await?.value),
        };

        let upstream = self.upstream(project, &served, &connection, self.credential_of(project, &connection).await?)?;
        let asking = async {
            upstream.check().await?;
            upstream.account().await?;
            if served.provider.lists_actions() { upstream.list_actions().await.map(Some) } else { Ok(None) }
        };
        match asking.await {
            Ok(Some(actions)) => {
                self.store_tools(project, &connection, self.tool_list(actions)?).await.map(|()| connection)
            }
            Ok(None) => Ok(connection),
            Err(ProviderError::Rejected(_)) => {
                let step = Move::Of { generation: connection.state.generation(), news: News::Rejected };
                self.advance(project, &connection.id, step, Cause::NONE).await
            }
            Err(error) => {
                Err(Error::new(ErrorCode::ProviderError, format!("{} could not be asked: {error}", served.app.name))
                    .retryable())
            }
        }
    }
}
