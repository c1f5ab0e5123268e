//! The keys of the format's YAML files, in any of its versions, whether or not casebook uses them.
//!
//! Each constant lists keys with spaces between them. A key that is not listed gets a note.

/// The keys of `problem.yaml`. The format does not allow `output_validator_flags` in that file, but
/// the packages of Code Jam have the key there.
pub(super) const PROBLEM: &str = "problem_format_version type name uuid version author credits \
    source source_url license rights_owner embargo_until limits validation validator_flags \
    output_validator_flags grading scoring keywords languages libraries allow_file_writing \
    constants";

/// The keys under `limits` in `problem.yaml`.
pub(super) const LIMITS: &str = "time_limit time_multiplier time_multipliers time_safety_margin \
    time_resolution memory output code compilation_time compilation_memory validation_time \
    validation_memory validation_output validation_passes";

/// The keys of a folder's `testdata.yaml` or `test_group.yaml`, and of a case's `NAME.yaml`.
pub(super) const GROUP: &str = "on_reject grading grader_flags accept_score reject_score range \
    max_score scoring score_aggregation static_validation_score require_pass args \
    input_validator_flags input_validator_args output_validator_flags output_validator_args \
    static_validator_args input_visualizer_args output_visualizer_args full_feedback hint \
    description";
