#!/usr/bin/env node
// npm links a workspace bin before the build has made dist/, so the link needs a file that is always there.
import "../../../dist/mfleet.js";
