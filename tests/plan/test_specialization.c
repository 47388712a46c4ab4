#include "plan/specialization.h"
#include "testing.h"

#define SMALL 1e5
#define LARGE 1e8

static clf_specialization choose(clf_availability specialized, clf_availability general,
                                 double loss, double work, uint32_t uses) {
    return clf_specialization_choose(
        (clf_specialization_case){specialized, general, loss, work, uses});
}

static void a_small_job_waits_for_no_specialized_program(void **state) {
    for (clf_availability general = CLF_IN_MEMORY; general <= CLF_UNCOMPILED; general++)
        assert_int_equal(choose(CLF_UNCOMPILED, general, 1e-3, SMALL, 1), CLF_RUN_GENERAL);
    assert_int_equal(choose(CLF_ON_DISK, CLF_IN_MEMORY, 1e-3, SMALL, 1), CLF_RUN_GENERAL);
}

static void no_job_waits_for_a_general_program_that_is_further_off(void **state) {
    assert_int_equal(choose(CLF_ON_DISK, CLF_UNCOMPILED, 1e-6, SMALL, 1), CLF_RUN_SPECIALIZED);
    assert_int_equal(choose(CLF_IN_MEMORY, CLF_IN_MEMORY, 1e-6, SMALL, 1), CLF_RUN_SPECIALIZED);
}

static void a_job_that_would_lose_more_than_the_build_takes_waits_for_it(void **state) {
    assert_int_equal(choose(CLF_UNCOMPILED, CLF_IN_MEMORY, 3, SMALL, 1), CLF_RUN_SPECIALIZED);
    assert_int_equal(choose(CLF_ON_DISK, CLF_IN_MEMORY, 0.1, SMALL, 1), CLF_RUN_SPECIALIZED);
}

static void a_large_job_is_specialized_if_it_must_wait_anyway_or_recurs(void **state) {
    assert_int_equal(choose(CLF_UNCOMPILED, CLF_UNCOMPILED, 0.01, LARGE, 1), CLF_RUN_SPECIALIZED);
    assert_int_equal(choose(CLF_UNCOMPILED, CLF_IN_MEMORY, 0.01, LARGE, 1), CLF_RUN_GENERAL);
    assert_int_equal(choose(CLF_UNCOMPILED, CLF_IN_MEMORY, 0.01, LARGE, 2),
                     CLF_RUN_GENERAL_AND_BUILD);
}

static void a_build_starts_once_jobs_have_lost_about_half_of_its_second(void **state) {
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        double loss = (double)pick(&seed, 1, 2000) * 1e-4;
        uint32_t uses = 1;
        while (choose(CLF_UNCOMPILED, CLF_IN_MEMORY, loss, SMALL, uses) == CLF_RUN_GENERAL)
            uses++;
        assert_int_equal(choose(CLF_UNCOMPILED, CLF_IN_MEMORY, loss, SMALL, uses),
                         CLF_RUN_GENERAL_AND_BUILD);
        assert_true(uses * loss >= 0.5 && uses * loss <= 0.7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_job_waits_for_no_specialized_program),
        cmocka_unit_test(no_job_waits_for_a_general_program_that_is_further_off),
        cmocka_unit_test(a_job_that_would_lose_more_than_the_build_takes_waits_for_it),
        cmocka_unit_test(a_large_job_is_specialized_if_it_must_wait_anyway_or_recurs),
        cmocka_unit_test(a_build_starts_once_jobs_have_lost_about_half_of_its_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
