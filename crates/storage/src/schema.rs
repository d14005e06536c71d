//! The runtime's tables, as diesel sees them on both databases.

diesel::table! {
    secrets (place) {
        place -> Text,
        sealed -> Binary,
    }
}

diesel::table! {
    organizations (id) {
        id -> Text,
        name -> Text,
        writes_paused -> Bool,
        created_at -> BigInt,
    }
}

diesel::table! {
    keys (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        name -> Nullable<Text>,
        role -> Text,
        agent_id -> Nullable<Text>,
        thread_id -> Nullable<Text>,
        run_id -> Nullable<Text>,
        enabled -> Bool,
        revoked_at -> Nullable<BigInt>,
        created_at -> BigInt,
        digest -> Text,
        person_id -> Nullable<Text>,
        expires_at -> Nullable<BigInt>,
        last_used_at -> Nullable<BigInt>,
    }
}

diesel::table! {
    people (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        name -> Text,
        github_login -> Nullable<Text>,
        email -> Nullable<Text>,
        role -> Nullable<Text>,
        agent_ids -> Text,
        enabled -> Bool,
        stable_id -> Nullable<Text>,
        account -> Nullable<Text>,
        group_names -> Text,
        last_signed_in_at -> Nullable<BigInt>,
        created_at -> BigInt,
    }
}

diesel::table! {
    deleted_people (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        name -> Text,
    }
}

diesel::table! {
    group_mappings (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        group_name -> Text,
        role -> Text,
        agent_ids -> Text,
        created_at -> BigInt,
    }
}

diesel::table! {
    agents (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        config_version -> BigInt,
        enabled -> Bool,
        created_at -> BigInt,
        updated_at -> BigInt,
        repository_ids -> Nullable<Text>,
        config -> Text,
    }
}

diesel::table! {
    deleted_agents (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        name -> Text,
    }
}

diesel::table! {
    resource_uses (organization_id, resource_id, user_id) {
        organization_id -> Text,
        resource_id -> Text,
        user_id -> Text,
    }
}

diesel::table! {
    threads (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        agent_id -> Text,
        has_read_private -> Bool,
        created_at -> BigInt,
        key_id -> Nullable<Text>,
        name -> Nullable<Text>,
        run_id -> Nullable<Text>,
        person_id -> Nullable<Text>,
    }
}

diesel::table! {
    runs (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        agent_id -> Text,
        thread_id -> Text,
        key_id -> Text,
        status -> Text,
        on_behalf_of -> Nullable<Text>,
        expires_at -> Nullable<BigInt>,
        last_active_at -> BigInt,
        created_at -> BigInt,
        token_digest -> Nullable<Text>,
        event_count -> BigInt,
        person_id -> Nullable<Text>,
        person_name -> Nullable<Text>,
    }
}

diesel::table! {
    run_marks (organization_id, run_id, mark) {
        organization_id -> Text,
        run_id -> Text,
        mark -> Text,
    }
}

diesel::table! {
    budgets (organization_id, counter) {
        organization_id -> Text,
        counter -> Text,
        spent -> BigInt,
        expires_at -> BigInt,
    }
}

diesel::table! {
    approvals (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        status -> Text,
        agent_id -> Text,
        thread_id -> Text,
        run_id -> Text,
        call_id -> Text,
        attempt -> BigInt,
        fingerprint -> Text,
        content -> Text,
        action_id -> Nullable<Text>,
        expires_at -> BigInt,
        created_at -> BigInt,
        decision -> Nullable<Text>,
        request -> Text,
        received_at -> Nullable<BigInt>,
        unseen_facts -> Nullable<Text>,
        later_run_id -> Nullable<Text>,
        sent_call -> Nullable<Text>,
        reported_at -> Nullable<BigInt>,
        tool -> Nullable<Text>,
        repository -> Nullable<Text>,
        person_id -> Nullable<Text>,
        first_approval -> Nullable<Text>,
    }
}

diesel::table! {
    standing_approvals (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        approval_id -> Text,
        agent_id -> Text,
        agent_name -> Nullable<Text>,
        thread_id -> Text,
        run_id -> Text,
        scope -> Text,
        tool -> Text,
        repository_id -> Nullable<BigInt>,
        repository -> Nullable<Text>,
        branch -> Nullable<Text>,
        rule -> Nullable<Text>,
        approved_by -> Text,
        approved_by_name -> Nullable<Text>,
        person_id -> Nullable<Text>,
        person_name -> Nullable<Text>,
        expires_at -> Nullable<BigInt>,
        created_at -> BigInt,
    }
}

diesel::table! {
    approval_diffs (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        thread_id -> Text,
        diff -> Text,
    }
}

diesel::table! {
    organization_numbers (number) {
        number -> BigInt,
        id -> Text,
    }
}

diesel::table! {
    actions (organization, id) {
        organization -> BigInt,
        id -> Binary,
        agent_id -> Binary,
        person_id -> Nullable<Binary>,
        thread_id -> Binary,
        call_id -> Binary,
        content -> Binary,
        status -> Text,
        is_open -> Bool,
        is_ruled_out -> Bool,
        send_deadline -> BigInt,
        settled_at -> Nullable<BigInt>,
        received_at -> Nullable<BigInt>,
        retried_by -> Nullable<Binary>,
        url_key -> Nullable<Binary>,
        bytes -> BigInt,
        review -> Nullable<Text>,
        intent -> Binary,
        outcome -> Nullable<Binary>,
    }
}

diesel::table! {
    owned_branches (organization_id, repository_id, folded_name) {
        organization_id -> Text,
        repository_id -> BigInt,
        folded_name -> Text,
        name -> Text,
        thread_id -> Text,
        last_pushed -> Nullable<Text>,
        action_id -> Text,
        inherited -> Nullable<Text>,
        foreign_commits -> Text,
    }
}

diesel::table! {
    event_blocks (organization, run_id, last_id) {
        organization -> BigInt,
        run_id -> Binary,
        last_id -> BigInt,
        event_count -> BigInt,
        answers -> Binary,
        events -> Binary,
    }
}

diesel::table! {
    audit (organization, id) {
        organization -> BigInt,
        id -> Binary,
        kind -> Text,
        name -> Text,
        status -> Nullable<Text>,
        agent_id -> Nullable<Binary>,
        person_id -> Nullable<Binary>,
        run_id -> Nullable<Binary>,
        page_key -> Nullable<Binary>,
        bytes -> BigInt,
        url -> Nullable<Text>,
        entry -> Binary,
    }
}

diesel::table! {
    usage (organization_id, day, agent_id, tool) {
        organization_id -> Text,
        day -> Text,
        agent_id -> Text,
        tool -> Text,
        calls -> BigInt,
        writes -> BigInt,
        failures -> BigInt,
    }
}

diesel::table! {
    notifiers (organization_id, id) {
        organization_id -> Text,
        id -> Text,
        version -> BigInt,
        enabled -> Bool,
        leased_until -> BigInt,
        paused_until -> BigInt,
        failures -> BigInt,
        last_delivered_at -> Nullable<BigInt>,
        last_failure -> Nullable<Text>,
        created_at -> BigInt,
        updated_at -> BigInt,
        settings -> Text,
    }
}

diesel::table! {
    notices (organization_id, notifier_id, id) {
        organization_id -> Text,
        notifier_id -> Text,
        id -> Text,
        thread_id -> Nullable<Text>,
        refusals -> BigInt,
        news -> Text,
    }
}

diesel::table! {
    restores (held_at) {
        held_at -> BigInt,
    }
}

diesel::table! {
    retired_threads (organization_id, id) {
        organization_id -> Text,
        id -> Text,
    }
}

diesel::allow_tables_to_appear_in_same_query!(agents, approvals, keys, runs, threads);
diesel::allow_tables_to_appear_in_same_query!(runs, standing_approvals);
diesel::allow_tables_to_appear_in_same_query!(organizations, restores);
diesel::allow_tables_to_appear_in_same_query!(notices, notifiers);
