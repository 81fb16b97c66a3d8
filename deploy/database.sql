-- Makes Brainkeep's role, which is no superuser, and its database. Run it once with psql, as a superuser, with the
-- role's password in the environment variable APP_PASSWORD. See docs/running.md.
\set ON_ERROR_STOP on
\getenv password APP_PASSWORD

CREATE ROLE brainkeep LOGIN PASSWORD :'password';
CREATE DATABASE brainkeep OWNER brainkeep TEMPLATE template0 ENCODING 'UTF8';
REVOKE ALL ON DATABASE brainkeep FROM PUBLIC;

-- Compiling a plan takes longer than any recall query runs.
ALTER DATABASE brainkeep SET jit = off;
ALTER DATABASE brainkeep SET random_page_cost = 1.1;
ALTER DATABASE brainkeep SET work_mem = '16MB';
ALTER DATABASE brainkeep SET maintenance_work_mem = '256MB';
-- The log must not keep the text of memories, which failed statements and their details would hold.
ALTER DATABASE brainkeep SET log_min_error_statement = panic;
ALTER DATABASE brainkeep SET log_error_verbosity = terse;

\connect brainkeep
CREATE EXTENSION vector;
