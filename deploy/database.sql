-- Makes Brainkeep's role, which is no superuser, and its database. Run it with psql, as a superuser or as a role with
-- CREATEROLE and CREATEDB, with the new role's password in the environment variable APP_PASSWORD. A second run keeps
-- the data, and sets the password again. See docs/running.md.
\set ON_ERROR_STOP on
\set name brainkeep
\set password ''
\getenv password APP_PASSWORD

SELECT :'password' = '' AS lacks_password \gset
\if :lacks_password
    DO $$ BEGIN RAISE 'Set APP_PASSWORD to the password for the new role.'; END $$;
\endif

SELECT format('CREATE ROLE %I', :'name') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'name') \gexec
ALTER ROLE :"name" LOGIN PASSWORD :'password';
-- Making a role does not let an admin act as it, which giving it a database takes.
SELECT format('GRANT %I TO CURRENT_USER WITH SET TRUE, INHERIT TRUE', :'name')
WHERE NOT (pg_has_role(:'name', 'SET') AND pg_has_role(:'name', 'USAGE')) \gexec

-- From template1 where its encoding fits, since a provider may have installed pgvector there.
SELECT format(
    'CREATE DATABASE %I TEMPLATE %I ENCODING UTF8', :'name',
    coalesce((SELECT datname FROM pg_database WHERE datname = 'template1' AND pg_encoding_to_char(encoding) = 'UTF8'), 'template0')
) WHERE NOT EXISTS (SELECT FROM pg_database WHERE datname = :'name') \gexec
ALTER DATABASE :"name" OWNER TO :"name";
REVOKE ALL ON DATABASE :"name" FROM PUBLIC;

\connect :"name"
DO $$
DECLARE
    setting text;
BEGIN
    FOREACH setting IN ARRAY ARRAY[
        -- Compiling a plan takes longer than any recall query runs.
        'jit = off',
        'random_page_cost = 1.1',
        'work_mem = ''16MB''',
        'maintenance_work_mem = ''256MB''',
        -- The log must not keep the text of memories, which failed statements and their details would hold.
        'log_min_error_statement = panic',
        'log_error_verbosity = terse'
    ] LOOP
        BEGIN
            EXECUTE format('ALTER DATABASE %I SET %s', current_database(), setting);
        EXCEPTION WHEN insufficient_privilege THEN
            RAISE NOTICE 'Skipped %, which this role may not set. Set it in your provider''s parameters.', setting;
        END;
    END LOOP;
END $$;

DO $$
BEGIN
    CREATE EXTENSION IF NOT EXISTS vector;
EXCEPTION WHEN insufficient_privilege THEN
    RAISE 'This role may not switch on pgvector. Allow it with your provider and run this again, or have a superuser run this in the database %: CREATE EXTENSION vector',
        current_database();
END $$;
