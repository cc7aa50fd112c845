use std::{collections::BTreeMap, sync::Mutex};

use super::*;

/// Ann and Bob are in `sales`, Cat is in no group, and `root` is an admin.
#[derive(Clone)]
pub struct People(Arc<Mutex<BTreeMap<String, Member>>>);

impl People {
    pub fn new() -> Self {
        let sales = Member::new().in_groups(["sales"]);
        let all = [("ann", sales.clone()), ("bob", sales), ("cat", Member::new()), ("root", Member::new().admin())];
        Self(Arc::new(Mutex::new(all.map(|(user, member)| (user.into(), member)).into())))
    }

    pub fn set(&self, user: &str, member: Option<Member>) {
        let mut all = self.0.lock().unwrap();
        all.remove(user);
        all.extend(member.map(|member| (user.into(), member)));
    }
}

#[async_trait]
impl Directory for People {
    async fn member(&self, _: &ProjectId, user: &UserId) -> Result<Option<Member>, BoxError> {
        Ok(self.0.lock().unwrap().get(user.as_str()).cloned())
    }
}
