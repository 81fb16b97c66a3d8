"""No tables. This module is here so that migrating installs the app's schedule."""
