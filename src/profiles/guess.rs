//! Tells a Kubernetes cluster or node pool that has no profile by its type's name.

use std::sync::LazyLock;

use serde::Deserialize;

use super::profile::{ClusterProfile, PoolProfile, TypeProfile};
use crate::util::text;

static GUESS: LazyLock<Guess> =
    LazyLock::new(|| toml::from_str(include_str!("../../rules/guess.toml")).expect("a test parses it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Guess {
    kubernetes_words: Vec<String>,
    pools: TypeNames,
    clusters: TypeNames,
    pool: PoolProfile,
    cluster: ClusterProfile,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct TypeNames {
    types: Vec<String>,
    endings: Vec<String>,
    endings_beside_kubernetes: Vec<String>,
    /// What may stand between the provider's name and a Kubernetes word that ends the type.
    #[serde(default)]
    qualifiers: Vec<String>,
    other_words: Vec<String>,
}

pub(super) fn of(kind: &str) -> TypeProfile {
    let mut profile = TypeProfile::default();
    if GUESS.pools.fit(kind) {
        profile.pools.push(PoolProfile { is_guess: true, ..GUESS.pool.clone() });
    } else if GUESS.clusters.fit(kind) {
        profile.clusters.push(ClusterProfile { is_guess: true, ..GUESS.cluster.clone() });
    }
    profile
}

impl TypeNames {
    fn fit(&self, kind: &str) -> bool {
        let mut words: Vec<String> = text::words(kind).collect();
        words.pop_if(|word| word.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok()));
        let name = words.join("_");
        let ends = |endings: &[String]| endings.iter().any(|ending| name.trim_end_matches('s').ends_with(ending));
        let has = |wanted: &[String]| words.iter().any(|word| wanted.contains(word));
        let is_the_service_itself = match words.as_slice() {
            [_, middle @ .., last] if !self.qualifiers.is_empty() => {
                GUESS.kubernetes_words.contains(last)
                    && !last.starts_with("container")
                    && middle.iter().all(|word| self.qualifiers.contains(word))
            }
            _ => false,
        };
        let is_named = ends(&self.endings)
            || ends(&self.endings_beside_kubernetes) && has(&GUESS.kubernetes_words)
            || is_the_service_itself;
        self.types.iter().any(|known| known == kind) || is_named && !has(&self.other_words) && !kind.contains('/')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_or_a_pool_is_known_by_its_name() {
        let pools = "civo_kubernetes_node_pool vultr_kubernetes_node_pools awscc_eks_nodegroup ibm_satellite_cluster_worker_pool \
            upcloud_kubernetes_node_group tencentcloud_kubernetes_scale_worker";
        let clusters = "civo_kubernetes_cluster vultr_kubernetes alicloud_cs_edge_kubernetes ibm_container_cluster rancher2_cluster \
            azurerm_redhat_openshift_cluster google_container_aws_cluster huaweicloud_cce_autopilot_cluster selectel_mks_cluster_v1 \
            gridscale_k8s awscc_eks_cluster spectrocloud_cluster_eks";
        let others = "google_compute_node_group nomad_node_pool opentelekomcloud_cce_node_pool_config_v3 google_cloudbuild_worker_pool \
            azurerm_batch_pool aws_cognito_user_pool huaweicloud_modelarts_node_pool azurerm_container_registry_agent_pool \
            ibm_container_dedicated_host_pool oci_containerengine_virtual_node_pool tencentcloud_kubernetes_serverless_node_pool \
            azurerm_arc_kubernetes_cluster azurerm_data_protection_backup_policy_kubernetes_cluster google_container_attached_cluster \
            alicloud_edas_k8s_cluster castai_eks_cluster aws_ecs_cluster aws_rds_cluster kubernetes_cluster_role docker_container \
            azuredevops_serviceendpoint_kubernetes argocd_cluster";
        for (kinds, expected) in [(pools, (1, 0)), (clusters, (0, 1)), (others, (0, 0))] {
            for kind in kinds.split_whitespace() {
                assert_eq!((of(kind).pools.len(), of(kind).clusters.len()), expected, "{kind}");
            }
        }
    }
}
