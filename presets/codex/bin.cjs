#!/usr/bin/env node
require('@sbx/core/bin').runPreset('codex');
