"""A pytest plugin that marks the tests of `./dev test` as `quick`. They touch every part of the
product, and build few kernels. `./dev test full` runs all the others."""

import pytest

# Files, each with the names of its quick tests or cases. With no names the whole file is quick.
QUICK = {
    "test_project.py": [],
    "test_programs.py": ["test_the_stencil_is_short_and_sharpens"],
    # The command's subcommands.
    "command/test_help.py": [],
    "command/test_bad_input.py": ["test_wrong_usage"],
    "command/test_devices.py": [
        "test_the_text_and_the_json_list_the_same_devices",
        "test_bench_measures_each_selected_device",
    ],
    "command/test_gaussian.py": ["test_every_platform_shares_one_image[reflect]"],
    "command/test_steps.py": [
        "test_even_windows_and_borders_lie_as_in_scipy_itself",
        "test_a_step_with_no_window[u1-steps0]",
        "test_a_step_with_no_window[f4-steps3]",
        "test_gray_writes_a_grey_file_without_the_colour_profile",
    ],
    "command/test_steps_values.py": ["test_otsu_has_one_level_for_a_whole_stack"],
    "command/test_steps_tiles.py": [
        "test_a_volume_under_a_memory_cap",
        "test_every_shape_of_kernel[box=5-u1-gpu]",
    ],
    "command/test_morphology_steps.py": ["test_a_wrong_shape_is_named"],
    "command/test_segments.py": ["test_a_slide_is_segmented_and_measured"],
    "command/test_stats.py": ["test_the_text_of_an_image"],
    "command/test_matmul.py": ["test_alpha_and_beta"],
    "command/test_run_idioms.py": ["test_a_volume_with_a_halo_of_planes"],
    "command/test_run_footprints.py": [
        "test_a_stencil_streams_through_devices_smaller_than_its_files"
    ],
    "command/test_run_check.py": ["test_a_sum_that_is_not_one_is_caught"],
    "command/test_tune.py": ["test_the_best_right_value_is_printed_stored_and_used_by_later_runs"],
    "command/test_ranks.py": ["test_each_rank_reads_only_its_own_rows_and_their_halo"],
    "command/test_log.py": [],
    "command/test_trace.py": ["test_a_failed_job_still_has_its_trace"],
    # Its file formats.
    "command/test_formats.py": [
        "test_outputs_read_back_exactly",
        "test_npy_headers_of_other_writers",
        "test_netpbm_files_span_their_type",
        "test_images_that_libvips_reads",
    ],
    "command/test_jpeg.py": ["test_pixels_are_those_that_pillow_reads_and_writes"],
    "command/test_tiff_codecs.py": ["test_jpeg_2000"],
    "command/test_stacks.py": ["test_a_stack_keeps_its_axes"],
    "command/test_ome_sets.py": ["test_a_set_is_read_whole_from_any_of_its_files"],
    "command/test_several_images.py": ["test_a_pyramid_in_pages"],
    "command/test_rare_formats.py": [],
    "command/test_metadata.py": ["test_exif_and_xmp_go_between_formats"],
    "command/test_text_weights.py": ["test_what_numpy_saves_is_read_exactly"],
    # The Python package.
    "python/test_watershed.py": ["test_markers_share_a_plateau_evenly"],
    "python/test_ndimage.py": [
        "test_the_signature_is_scipys",
        "test_a_size_under_two_leaves_its_axis_alone",
        "test_a_resident_input_gives_a_resident_output",
    ],
    "python/test_scipy.py": [
        "test_it_has_all_of_scipys_names",
        "test_the_manuals_table_is_current",
        "test_the_warning_is_an_error_only_if_that_is_asked_for_by_name",
    ],
    "python/test_morphology.py": [
        "test_each_kernel_gives_scipys_result_under_every_border[disk-wide]",
        "test_any_byte_of_a_bool_is_true",
    ],
    "python/test_numpy_calls.py": [
        "test_any_byte_of_a_bool_counts_as_one",
        "test_any_layout_is_multiplied_into_any[Fortran]",
    ],
    "python/test_lazy.py": [
        "test_counting_in_a_difference_of_gaussians_is_one_job_that_stores_nothing"
    ],
    "python/test_own_kernels.py": ["test_split_runs_give_the_unsplit_result"],
    "python/test_plain_arrays.py": ["test_arrays_are_read_and_changed_in_place"],
    # The manual, and what is installed.
    "docs/test_pages.py": [],
    "docs/test_snippets.py": ["test_a_pages_commands_and_python_run_in_order[README]"],
    "release/test_abi.py": ["test_the_abi_is_kept"],
    "release/test_command.py": [],
    "release/test_completion.py": [],
    "release/test_library.py": [],
    "release/test_manual.py": [],
    "release/test_names.py": [],
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    listed = {(f"tests/{file}", name) for file, names in QUICK.items() for name in names or [""]}
    found = set()
    for item in items:
        file = item.nodeid.partition("::")[0]
        if matches := listed & {(file, name) for name in ("", item.originalname, item.name)}:
            item.add_marker("quick")
            found |= matches
    is_whole_run = config.option.markexpr == "quick" and not config.option.file_or_dir
    if is_whole_run and found != listed:
        raise pytest.UsageError(f"tests/quick.py lists what is not there: {sorted(listed - found)}")
