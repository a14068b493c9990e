//! `FERROCL_CHECK`, `FERROCL_CHECK_REPORT` and `FERROCL_TIMEOUT`.

mod cases;
mod reports;
mod results;
mod timeout;
