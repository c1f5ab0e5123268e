//! Takes problems from the packages of other tools, and from the browser.
