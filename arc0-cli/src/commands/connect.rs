//! `arc0 connect`: from a name or an address to an app, and on to its connection.

use std::path::Path;

use arc0_core::{AppInfo, ErrorCode, MethodInfo, NewApp, Oddity, Way, WayKind};
use serde_json::json;

use super::{Run, apps::Replacing};
use crate::{
    arguments::{ClientOwner, ConnectArgs},
    failure::{Failure, Result},
    format,
    host::account::AccountOptions,
    terminal::read_input,
};

const MAX_DOCUMENT_BYTES: u64 = 64 << 20;
const ODDITIES_SHOWN: usize = 5;

impl Run {
    pub(super) async fn connect(&self, options: ConnectArgs) -> Result {
        let mut app = self.app_to_connect(&options).await?;
        let ConnectArgs { mut account, yes, replace, .. } = options;
        if let Some(existing) = self.labelled(&app, account.label.as_deref()).await? {
            account.check_fits(&existing)?;
            if existing.status != arc0_core::ConnectionStatus::Active {
                return self.reconnect(&self.apply_switches(existing, &account).await?, yes).await;
            }
            if !replace {
                self.terminal.say("It is connected already. To add another account, pass --label.");
            }
            self.show_connected(&self.apply_switches(existing, &account).await?, &app).await?;
            return Ok(());
        }

        if account.takes_no_key(&app) {
            // This asks an MCP server again, which may turn out to have a sign-in.
            self.start(&app, &account).method().await?;
            app = self.app_named(app.id.as_str()).await?;
        }
        let method = self.choose_method(&app, &account, yes).await?;
        account.method = Some(method.id.clone());
        let needs_client = !app.auth_methods.contains(&method.id);
        if !method.signs_in
            && method.keys.is_empty()
            && method.fields.iter().all(|field| account.fields.iter().any(|(name, _)| *name == field.name))
        {
            self.show_connected(
                &self
                    .terminal
                    .during(format!("Connecting {}", app.name), self.start(&app, &account).without_keys())
                    .await?,
                &app,
            )
            .await?;
            return Ok(());
        }
        if needs_client && (yes || !self.terminal.can_ask) {
            let message =
                format!("{} needs an OAuth client first.\n{}", app.name, numbered(&format::registration_steps(&app)));
            return Err(Failure::new(ErrorCode::InvalidConfig, message)
                .hint(format!("Then run `arc0 app set-client {}`, with --stdin in a script.", app.id)));
        }
        self.host.pending_connects().remember(&app.id, &account).await?;
        let by_key = (!method.signs_in).then(|| self.key_command(&app, account.label.as_deref()));
        if yes {
            let link = self.start(&app, &account).await?;
            return self.print_link(json!({ "app": app.id, "label": account.label }), &link, by_key).await;
        }
        let how = by_key.map(|command| format!(", or send the keys to `{command} --stdin`")).unwrap_or_default();
        self.terminal.need_person(
            if method.signs_in { "for the sign-in" } else { "for the keys" },
            &format!("Pass --yes to get a link{how}."),
        )?;

        if method.signs_in
            && let Some(client) = self.host.project.settings().await?.oauth_clients.remove(&app.id)
        {
            account.fields.splice(0..0, client.fields);
        }
        self.ask_fields(&method.fields, &mut account.fields).await?;
        if needs_client {
            self.ask_for_client(&app, &account.fields).await?;
        }
        let connection = if method.signs_in {
            self.sign_in(&app, &self.start(&app, &account).await?).await?
        } else {
            self.with_typed_keys(&app, &method, async |keys| self.start(&app, &account).with_keys(keys).await).await?
        };

        self.show_connected(&connection, &app).await?;
        Ok(())
    }

    async fn app_to_connect(&self, options: &ConnectArgs) -> Result<AppInfo> {
        let ConnectArgs { name, mcp_url, spec, api, .. } = options;
        let new = match (mcp_url, spec, api) {
            (Some(url), ..) => NewApp::mcp(name, url),
            (_, Some(spec), api) => {
                let is_file = !spec.contains("://")
                    && (spec == "-"
                        || Path::new(spec).exists()
                        || !spec.contains('/')
                        || spec.starts_with(['.', '/', '~']));
                let new = if is_file && spec != "-" && Path::new(spec).is_file() {
                    NewApp::openapi_file(name, spec)
                } else if is_file {
                    NewApp::openapi(name, read_input(Path::new(spec), MAX_DOCUMENT_BYTES).await?)
                } else {
                    NewApp::openapi_at(name, spec)
                };
                api.iter().fold(new, NewApp::base_url)
            }
            (_, _, Some(url)) => NewApp::api(name, url),
            _ => return self.find_app(options).await,
        };
        self.add(new.trusted(), options, if options.yes { Replacing::BuiltIn } else { Replacing::Ask }).await
    }

    async fn find_app(&self, options: &ConnectArgs) -> Result<AppInfo> {
        let found = self
            .terminal
            .during(format!("Looking for {}", options.name), self.host.project.find_trusted(&options.name))
            .await?;
        let (mut ways, known) = (found.ways, self.host.project.apps().await?);
        let connected = self.host.user.connections().await?;
        // An app that is in use here has been chosen already.
        let is_chosen = |way: &Way| {
            way.kind == WayKind::App
                && (known.iter().any(|app| app.id == way.app.as_str() && app.is_projects)
                    || connected.iter().any(|own| own.app == way.app.as_str() && format::is_live(own)))
        };
        match options.app {
            Some(whose) => ways
                .retain(|way| way.kind == if whose == ClientOwner::Host { WayKind::App } else { WayKind::OwnServer }),
            None if ways.iter().any(is_chosen) => ways.retain(|way| way.kind == WayKind::App),
            None => {}
        }
        if options.app == Some(ClientOwner::Host)
            && known.iter().any(|app| app.is_projects && ways.iter().any(|way| app.id == way.app.as_str()))
        {
            return Err(Failure::usage("The project's own app has taken that name.")
                .hint(format!("Disconnect it, and run `arc0 app remove {}`.", options.name)));
        }
        let described = |way: &Way| {
            format!(
                "{}: {}{}",
                way.name,
                format::way(way.kind),
                way.url.as_ref().map(|url| format!(", at {url}")).unwrap_or_default()
            )
        };
        let has_best = ways.first().is_some_and(|way| way.kind != WayKind::ThirdParty);
        // With any of these, the person chooses the way over a built-in app of its name.
        let is_chosen = options.yes || options.app.is_some() || ways.iter().any(|way| way.kind == WayKind::App);
        let way = if has_best && (ways.len() == 1 || options.yes) {
            self.terminal.say(format!("Found {}", ways.first().map(described).unwrap_or_default()));
            ways.swap_remove(0)
        } else if !ways.is_empty() && !options.yes && self.terminal.can_ask {
            self.terminal
                .pick(
                    &format!("Ways to connect {}:", options.name),
                    ways.into_iter().map(|way| (described(&way), way)).collect(),
                    has_best,
                )
                .await?
        } else {
            let listed: String =
                ways.iter().map(described).chain(found.unreached).map(|line| format!("\n  {line}")).collect();
            return Err(if has_best {
                Failure::usage(format!("There is no terminal to ask which way:{listed}"))
                    .hint("Pass --yes for the first, or --app host or --app own.")
            } else {
                Failure::new(ErrorCode::NotFound, format!("No way in of {}'s own was found.{listed}", options.name))
                    .hint("Name one: `arc0 connect NAME MCP_URL`, `--spec FILE_OR_URL` or `--api BASE_URL`. `arc0 apps` lists known names.")
            });
        };
        match way.new_app {
            Some(new) => self.add(new, options, if is_chosen { Replacing::BuiltIn } else { Replacing::Ask }).await,
            None if options.auth.is_some() => {
                Err(Failure::usage(format!("{} has its own ways to take a key.", way.name))
                    .hint("Leave --auth out, or pass --api or --spec too."))
            }
            None => self.read_app(self.app_named(&way.app).await?).await,
        }
    }

    async fn add(&self, new: NewApp, options: &ConnectArgs, replacing: Replacing) -> Result<AppInfo> {
        let new = options.auth.clone().into_iter().fold(new, NewApp::auth);
        let new = options.check_path.iter().fold(new, |new, path| new.check_path((path != "none").then_some(path)));
        let new = options.account.allowed_hosts.iter().try_fold(new, |new, host| new.allow_host(host))?;
        let replacing = if options.replace { Replacing::Agreed } else { replacing };
        let added = self.add_app(new, replacing, !options.yes).await.map_err(|failure| {
            if failure.error.detail("addressBlocked").is_some() {
                return failure.hint("If you trust it, pass --allow-host HOST:PORT.");
            }
            failure
        })?;
        self.say_oddities(&added.oddities);
        Ok(added.app)
    }

    pub(super) fn say_oddities(&self, oddities: &[Oddity]) {
        for oddity in oddities.iter().take(ODDITIES_SHOWN) {
            self.terminal.say(format!(
                "{} {}: {}",
                if oddity.skipped { "Left out" } else { "Partly unchecked:" },
                oddity.place,
                oddity.problem
            ));
        }
        if oddities.len() > ODDITIES_SHOWN {
            self.terminal.say(format!("And {} more like those.", oddities.len() - ODDITIES_SHOWN));
        }
    }

    /// Those that work as things stand come first.
    async fn choose_method(&self, app: &AppInfo, account: &AccountOptions, yes: bool) -> Result<MethodInfo> {
        let mut methods = app.methods.clone();
        methods
            .retain(|method| account.method.as_ref().is_none_or(|asked| method.id.eq_ignore_ascii_case(asked.trim())));
        methods.sort_by_key(|method| !app.auth_methods.contains(&method.id));
        if methods.len() > 1 && !yes && self.terminal.can_ask {
            return self
                .terminal
                .pick(
                    "How do you want to connect?",
                    methods.into_iter().map(|method| (format::method(app, &method), method)).collect(),
                    true,
                )
                .await;
        }
        let unknown = || {
            Failure::usage(format!(
                "{} has no such method. It has: {}.",
                app.name,
                format::joined(app.methods.iter().map(|method| &method.id))
            ))
        };
        methods.into_iter().next().ok_or_else(unknown)
    }
}

pub(super) fn numbered(steps: &[String]) -> String {
    steps.iter().zip(1..).map(|(step, number)| format!("  {number}. {step}")).collect::<Vec<_>>().join("\n")
}
