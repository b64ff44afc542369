project_tests = %D%/headers.sh %D%/install.sh %D%/layers.sh %D%/manuals.sh %D%/round_trip.sh
TESTS += $(project_tests)
EXTRA_DIST += $(project_tests)
