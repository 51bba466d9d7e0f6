#!/bin/sh
':' //; SBX_WORDS=0; for SBX_WORD do SBX_WORDS=$((SBX_WORDS + 1)); export "SBX_WORD_$SBX_WORDS=$SBX_WORD"; done
':' //; export SBX_WORDS; exec node -- "$0"
// The shell runs the lines above, and Node skips them. They pass the arguments in variables, because Node takes
// options such as --env-file from anywhere on its command line. Do not let a formatter change them.
require('@sbx/core/bin').runPreset('nanocoder');
