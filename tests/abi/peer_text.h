/* Simulated models in the formats of LightGBM and XGBoost, for the tests that need one of a given size. A file that
 * includes this defines _GNU_SOURCE first, for open_memstream. */
#ifndef PEER_TEXT_H
#define PEER_TEXT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Each tree is a chain, in which every split has a leaf on its left. */
typedef struct peer_shape {
    size_t n_trees, n_leaves, n_cols;
    /* If not 0, the splits of a LightGBM model are on categories, and this is the largest code. */
    size_t largest_code;
} peer_shape;

/* Its owner frees `data`. */
typedef struct peer_text {
    uint8_t *data;
    size_t len;
} peer_text;

#define PEER_LIST(start, separator, count, ...) \
    do { \
        fputs(start, out); \
        for (size_t at = 0; at < (count); at++) fputs(at ? (separator) : "", out), fprintf(out, __VA_ARGS__); \
    } while (0)

static inline peer_text lightgbm_text(peer_shape of) {
    char *data;
    size_t len, n_splits = of.n_leaves - 1, n_words = of.largest_code / 32 + 1;
    FILE *out = open_memstream(&data, &len);
    if (!out) abort();
    fprintf(out, "tree\nversion=v4\nnum_tree_per_iteration=1\nmax_feature_idx=%zu\nobjective=binary", of.n_cols - 1);
    PEER_LIST("\nfeature_names=", " ", of.n_cols, "x%zu", at);
    for (size_t tree = 0; tree < of.n_trees; tree++) {
        fprintf(out, "\nTree=%zu\nnum_leaves=%zu", tree, of.n_leaves);
        PEER_LIST("\nsplit_feature=", " ", n_splits, "%zu", at % of.n_cols);
        PEER_LIST("\nthreshold=", " ", n_splits, "%zu", of.largest_code ? at : tree * n_splits + at);
        /* Every second tree takes 0 for missing. */
        PEER_LIST("\ndecision_type=", " ", n_splits, "%d", of.largest_code ? 1 : tree % 2 ? 4 : 8);
        PEER_LIST("\nleft_child=", " ", n_splits, "-%zu", at + 1);
        PEER_LIST("\nright_child=", " ", n_splits, "%ld", at + 1 < n_splits ? (long)at + 1 : -(long)of.n_leaves);
        PEER_LIST("\nleaf_value=", " ", of.n_leaves, "%zue-3", at % 7);
        if (!of.largest_code) continue;
        PEER_LIST("\ncat_boundaries=", " ", of.n_leaves, "%zu", at * n_words);
        PEER_LIST("\ncat_threshold=", " ", n_splits * n_words, "%u", 1u << of.largest_code % 32);
    }
    fputs("\nend of trees\nend of parameters\n", out);
    if (fclose(out)) abort();
    return (peer_text){(uint8_t *)data, len};
}

/* Column 0 has `largest_code` named values. */
static inline peer_text xgboost_text(peer_shape of) {
    char *data;
    size_t len, n_nodes = 2 * of.n_leaves - 1;
    FILE *out = open_memstream(&data, &len);
    if (!out) abort();
    fprintf(out, "{\"learner\":{\"objective\":{\"name\":\"binary:logistic\"},\"learner_model_param\":{\"base_score\":\"5E-1\","
                 "\"num_feature\":\"%zu\"},\"gradient_booster\":{\"name\":\"gbtree\",\"model\":{", of.n_cols);
    PEER_LIST("\"cats\":{\"enc\":[{\"values\":[", ",", of.largest_code, "%zu", at);
    PEER_LIST("]}]},\"tree_info\":[", ",", of.n_trees, "%d", 0);
    for (size_t tree = 0; tree < of.n_trees; tree++) {
        fputs(tree ? "]}," : "],\"trees\":[", out);
        PEER_LIST("{\"left_children\":[", ",", n_nodes, "%ld", at % 2 || at + 1 == n_nodes ? -1 : (long)at + 1);
        PEER_LIST("],\"right_children\":[", ",", n_nodes, "%zu", at + 2);
        PEER_LIST("],\"split_indices\":[", ",", n_nodes, "%zu", at / 2 % of.n_cols);
        PEER_LIST("],\"split_conditions\":[", ",", n_nodes, "%zue-3", (tree + at) % 1000);
        PEER_LIST("],\"default_left\":[", ",", n_nodes, "%d", 0);
    }
    fputs("]}]}}}}", out);
    if (fclose(out)) abort();
    return (peer_text){(uint8_t *)data, len};
}

#endif
