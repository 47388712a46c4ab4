#include "deal.h"

#include <limits.h>

/* The card's first index among a rank's cards, or -1. It has several if two drivers show it. */
static int place_of(const clf_mpi_hand *hand, uint64_t card) {
    for (unsigned i = 0; i < hand->count; i++)
        if (hand->cards[i] == card)
            return (int)i;
    return -1;
}

static void take(clf_mpi_hand *hand, uint64_t card) {
    for (unsigned i = 0; i < hand->count; i++)
        hand->taken[i] |= hand->cards[i] == card;
}

static int cards_taken(const clf_mpi_hand *hand) {
    int count = 0;
    for (unsigned i = 0; i < hand->count; i++)
        count += hand->taken[i] && place_of(hand, hand->cards[i]) == (int)i;
    return count;
}

/* The ranks that see the card, or that have taken it. */
static int ranks_with(const clf_mpi_hand *hands, int ranks, uint64_t card, bool taken) {
    int count = 0;
    for (const clf_mpi_hand *hand = hands; hand < hands + ranks; hand++) {
        int place = place_of(hand, card);
        count += place >= 0 && (!taken || hand->taken[place]);
    }
    return count;
}

/* The cards that fewest ranks see go first, before those ranks have been given others. */
static bool next_card(const clf_mpi_hand *hands, int ranks, uint64_t *card) {
    int fewest = INT_MAX;
    for (const clf_mpi_hand *hand = hands; hand < hands + ranks; hand++) {
        for (unsigned i = 0; i < hand->count; i++) {
            if (hand > hands && place_of(hand - 1, hand->cards[i]) >= 0)
                continue;
            int viewers = ranks_with(hands, ranks, hand->cards[i], false);
            if (viewers < fewest && !ranks_with(hands, ranks, hand->cards[i], true)) {
                fewest = viewers;
                *card = hand->cards[i];
            }
        }
    }
    return fewest < INT_MAX;
}

static double cards_a_rank(const clf_mpi_hand *hands, int ranks, int part) {
    double cards = 0, members = 0;
    for (const clf_mpi_hand *hand = hands; hand < hands + ranks; hand++) {
        cards += hand->part == part ? cards_taken(hand) : 0;
        members += hand->part == part;
    }
    return cards / members;
}

static void give(clf_mpi_hand *hands, int ranks, uint64_t card) {
    clf_mpi_hand *best = hands;
    int least = INT_MAX;
    double least_in_part = 0;
    for (clf_mpi_hand *hand = hands; hand < hands + ranks; hand++) {
        int own = cards_taken(hand);
        if (place_of(hand, card) < 0 || own > least)
            continue;
        double in_part = cards_a_rank(hands, ranks, hand->part);
        if (own < least || in_part < least_in_part) {
            best = hand;
            least = own;
            least_in_part = in_part;
        }
    }
    take(best, card);
}

static void share(clf_mpi_hand *hands, int ranks, clf_mpi_hand *hand) {
    unsigned best = 0;
    for (unsigned i = 1; i < hand->count; i++)
        if (ranks_with(hands, ranks, hand->cards[i], true) <
            ranks_with(hands, ranks, hand->cards[best], true))
            best = i;
    take(hand, hand->cards[best]);
}

void clf_mpi_deal(clf_mpi_hand *hands, int ranks) {
    for (uint64_t card; next_card(hands, ranks, &card);)
        give(hands, ranks, card);
    for (clf_mpi_hand *hand = hands; hand < hands + ranks; hand++)
        if (!hand->has_cpu && !cards_taken(hand))
            share(hands, ranks, hand);
}

int clf_mpi_sharers(const clf_mpi_hand *hands, int ranks, int rank) {
    int most = 1;
    for (unsigned i = 0; i < hands[rank].count; i++) {
        int users = hands[rank].taken[i] ? ranks_with(hands, ranks, hands[rank].cards[i], true) : 0;
        most = users > most ? users : most;
    }
    return most;
}

unsigned clf_mpi_share_of_cores(const cpu_set_t *cores, int ranks, int rank) {
    double share = 1e-9; /* Three thirds may add up to less than 1. */
    for (size_t core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &cores[rank]))
            continue;
        int users = 0;
        for (int other = 0; other < ranks; other++)
            users += CPU_ISSET(core, &cores[other]) != 0;
        share += 1.0 / users;
    }
    return share < 1 ? 1 : (unsigned)share;
}
