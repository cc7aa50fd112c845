CREATE TABLE {schema}.arc0_records (
    kind    text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,
    id      text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    body    bytea NOT NULL,
    lookups text[] NOT NULL,
    due     timestamptz,
    PRIMARY KEY (kind, project, id)
);
CREATE INDEX arc0_records_due ON {schema}.arc0_records (kind, due) WHERE due IS NOT NULL;

CREATE TABLE {schema}.arc0_lookups (
    kind    text COLLATE "C" NOT NULL,
    project text COLLATE "C" NOT NULL,
    lookup  text COLLATE "C" NOT NULL,
    id      text COLLATE "C" NOT NULL,
    PRIMARY KEY (kind, project, lookup, id)
);

CREATE TABLE {schema}.arc0_audit (
    project    text COLLATE "C" NOT NULL,
    id         text COLLATE "C" NOT NULL,
    at         timestamptz NOT NULL,
    event      text NOT NULL,
    outcome    text NOT NULL,
    call_id    text COLLATE "C",
    user_id    text COLLATE "C",
    agent      text,
    action     text,
    connection text,
    detail     json NOT NULL,
    PRIMARY KEY (project, id)
);
CREATE INDEX arc0_audit_user ON {schema}.arc0_audit (project, user_id, id);
CREATE INDEX arc0_audit_connection ON {schema}.arc0_audit (project, connection, id) WHERE connection IS NOT NULL;
CREATE INDEX arc0_audit_call ON {schema}.arc0_audit (call_id);
CREATE INDEX arc0_audit_at ON {schema}.arc0_audit (at);

CREATE UNLOGGED TABLE {schema}.arc0_counters (
    project    text COLLATE "C" NOT NULL,
    name       text COLLATE "C" NOT NULL,
    total      bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (project, name)
);
CREATE INDEX arc0_counters_expiry ON {schema}.arc0_counters (expires_at);

-- What every call runs. PostgreSQL keeps a function's plan, and unlike a prepared statement that is safe behind a pooler.

-- Each LIMIT keeps the planner to one index probe for each row. The plan must suit the tables after they have grown.
CREATE FUNCTION {schema}.arc0_read(
    get_places int[], get_kinds text[], get_projects text[], get_ids text[],
    places int[], kinds text[], projects text[], names text[], first_ids text[], limits bigint[]
) RETURNS TABLE (kind text, project text, id text, version bigint, body bytea, lookups text[], due timestamptz, place int)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $function$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT record.*, wanted.place
    FROM (
        SELECT * FROM unnest(get_places, get_kinds, get_projects, get_ids)
        UNION ALL
        SELECT q.place, q.kind, q.project, listed.id
        FROM unnest(places, kinds, projects, names, first_ids, limits) q (place, kind, project, name, first, most),
        LATERAL (
            SELECT id FROM {schema}.arc0_lookups
            WHERE kind = q.kind AND project = q.project AND lookup = q.name AND id >= q.first ORDER BY id LIMIT q.most
        ) listed
    ) wanted (place, kind, project, id),
    LATERAL (
        SELECT kind, project, id, version, body, lookups, due FROM {schema}.arc0_records
        WHERE kind = wanted.kind AND project = wanted.project AND id = wanted.id LIMIT 1
    ) record;
END $function$;

CREATE FUNCTION {schema}.arc0_count(projects text[], names text[], amounts bigint[], expiries timestamptz[])
RETURNS SETOF {schema}.arc0_counters LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $function$
BEGIN RETURN QUERY
    INSERT INTO {schema}.arc0_counters AS counter SELECT * FROM unnest(projects, names, amounts, expiries)
    ON CONFLICT (project, name) DO UPDATE SET total = counter.total + excluded.total RETURNING *;
END $function$;

CREATE FUNCTION {schema}.arc0_append(
    projects text[], ids text[], events text[], outcomes text[], call_ids text[], user_ids text[], agents text[],
    actions text[], connections text[], times timestamptz[], details json[]
) RETURNS void LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $function$
BEGIN
    INSERT INTO {schema}.arc0_audit (project, id, event, outcome, call_id, user_id, agent, action, connection, at, detail)
    SELECT * FROM unnest(projects, ids, events, outcomes, call_ids, user_ids, agents, actions, connections, times, details)
    ON CONFLICT DO NOTHING;
END $function$;
