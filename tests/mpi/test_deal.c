/* Sharing out a node's cards and cores, with no MPI and no device. */
#include "testing.h"

#include "deal.h"

#define MOST_RANKS 12
#define MOST_CARDS 9

static int users_of(const clf_mpi_hand *hands, int ranks, uint64_t card) {
    int users = 0;
    for (const clf_mpi_hand *hand = hands; hand < hands + ranks; hand++)
        for (unsigned i = 0; i < hand->count; i++)
            users += hand->cards[i] == card && hand->taken[i];
    return users;
}

static int cards_of(const clf_mpi_hand *hand) {
    int cards = 0;
    for (unsigned i = 0; i < hand->count; i++)
        cards += hand->taken[i];
    return cards;
}

static void ranks_that_see_the_same_cards_use_them_evenly(void **state) {
    for (int trial = 0; trial < MOST_RANKS * MOST_CARDS * 2; trial++) {
        int ranks = trial % MOST_RANKS + 1, cards = trial / MOST_RANKS % MOST_CARDS + 1;
        bool has_cpu = trial < MOST_RANKS * MOST_CARDS;
        clf_mpi_hand hands[MOST_RANKS];
        for (int rank = 0; rank < ranks; rank++)
            hands[rank] =
                (clf_mpi_hand){.has_cpu = has_cpu, (unsigned)cards, {1, 2, 3, 4, 5, 6, 7, 8, 9}};
        clf_mpi_deal(hands, ranks);
        int uses = has_cpu || cards > ranks ? cards : ranks;
        for (int card = 1; card <= cards; card++)
            assert_in_range(users_of(hands, ranks, (uint64_t)card), uses / cards,
                            (uses + cards - 1) / cards);
        for (int rank = 0; rank < ranks; rank++)
            assert_in_range(cards_of(&hands[rank]), uses / ranks, (uses + ranks - 1) / ranks);
    }
}

static void whatever_ranks_see_no_card_is_idle_and_only_the_needy_share(void **state) {
    for (uint64_t trial = 0; trial < 2000; trial++) {
        uint64_t seed = trial;
        int ranks = (int)pick(&seed, 1, MOST_RANKS), needy = 0, shared = 0;
        clf_mpi_hand hands[MOST_RANKS] = {0};
        bool is_seen[MOST_CARDS] = {false};
        for (clf_mpi_hand *hand = hands; hand < hands + ranks; hand++) {
            for (uint64_t card = 0; card < MOST_CARDS; card++)
                if (!pick(&seed, 0, 2))
                    is_seen[hand->cards[hand->count++] = card] = true;
            hand->part = (int)pick(&seed, 0, 2);
            hand->has_cpu = !hand->count || pick(&seed, 0, 1);
            needy += !hand->has_cpu;
        }
        clf_mpi_deal(hands, ranks);
        for (uint64_t card = 0; card < MOST_CARDS; card++) {
            assert_int_equal(users_of(hands, ranks, card) > 0, is_seen[card]);
            shared += users_of(hands, ranks, card) - is_seen[card];
        }
        assert_true(shared <= needy);
        for (int rank = 0; rank < ranks; rank++)
            assert_true(hands[rank].has_cpu || cards_of(&hands[rank]));
    }
}

static void six_and_four_get_a_card_each(void **state) {
    clf_mpi_hand hands[10];
    for (int rank = 0; rank < 10; rank++)
        hands[rank] = (clf_mpi_hand){rank >= 6, true, 2, .cards = {7, 8}};
    clf_mpi_deal(hands, 10);
    assert_true(hands[0].taken[0] && hands[6].taken[1]);
}

static void a_card_that_two_drivers_show_stays_with_one_rank(void **state) {
    clf_mpi_hand hands[] = {{0, true, 3, .cards = {7, 7, 8}}, {0, true, 3, .cards = {7, 7, 8}}};
    clf_mpi_deal(hands, 2);
    assert_memory_equal(hands[0].taken, ((bool[]){true, true, false}), 3);
    assert_memory_equal(hands[1].taken, ((bool[]){false, false, true}), 3);
}

static void cores_are_divided_among_the_ranks_that_may_use_them(void **state) {
    const size_t spans[][2] = {{0, 6}, {0, 6}, {0, 6}, {6, 14}, {14, 15}, {14, 15}};
    const unsigned expected[] = {2, 2, 2, 8, 1, 1};
    cpu_set_t cores[COUNT(spans)];
    for (size_t rank = 0; rank < COUNT(spans); rank++) {
        CPU_ZERO(&cores[rank]);
        for (size_t core = spans[rank][0]; core < spans[rank][1]; core++)
            CPU_SET(core, &cores[rank]);
    }
    for (size_t rank = 0; rank < COUNT(spans); rank++)
        assert_int_equal(clf_mpi_share_of_cores(cores, COUNT(spans), (int)rank), expected[rank]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_see_the_same_cards_use_them_evenly),
        cmocka_unit_test(whatever_ranks_see_no_card_is_idle_and_only_the_needy_share),
        cmocka_unit_test(six_and_four_get_a_card_each),
        cmocka_unit_test(a_card_that_two_drivers_show_stays_with_one_rank),
        cmocka_unit_test(cores_are_divided_among_the_ranks_that_may_use_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
