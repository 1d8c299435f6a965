//! Who a site's peers are, and their median. Each group is summed up once, so no pairs of sites are compared.

use std::array::from_fn;
use std::collections::HashMap;

use super::row::Features;
use crate::base::{Control, Result, memory};
use crate::profile::panel::Site;

/// The usual steps of transformer size.
const CLASS_BORDERS_KW: [f64; 3] = [100.0, 315.0, 1000.0];
const CLASSES: usize = CLASS_BORDERS_KW.len() + 1;
/// A group with fewer other sites is too noisy to compare with, and is widened.
pub(super) const LEAST_PEERS: usize = 8;
/// The median of one or two sites is those sites' own noise.
const LEAST_FOR_A_MEDIAN: usize = 3;

/// The groups that one site belongs to, each by its number.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Groups {
    /// Its industry's sites of its capacity class.
    pub alike: usize,
    pub industry: usize,
    pub class: usize,
}

impl Groups {
    const EVERYONE: usize = 0;

    pub fn all(self) -> [usize; 4] {
        [self.alike, self.industry, self.class, Self::EVERYONE]
    }

    /// The first of `choices` that has enough others, given each group's size; failing that, everyone.
    pub fn widen(choices: &[usize], size: impl Fn(usize) -> usize) -> usize {
        choices.iter().copied().find(|&group| size(group) > LEAST_PEERS).unwrap_or(Self::EVERYONE)
    }
}

/// Numbers the groups: everyone, each class, then each industry with its classes.
pub(super) struct Grouping {
    industries: Vec<usize>,
    pub n_groups: usize,
}

impl Grouping {
    pub fn new(sites: &[Site]) -> Result<Self> {
        let mut numbers = HashMap::new();
        let industries = memory::try_collect(sites.iter().map(|site| {
            memory::reserve(&mut numbers, 1)?;
            let next = (1 + numbers.len()) * (1 + CLASSES);
            Ok(*numbers.entry(site.industry.as_str()).or_insert(next))
        }))?;
        Ok(Self { industries, n_groups: (1 + numbers.len()) * (1 + CLASSES) })
    }

    pub fn groups(&self, site: usize, capacity_kw: f64) -> Groups {
        let class = 1 + CLASS_BORDERS_KW.partition_point(|&border| border <= capacity_kw);
        Groups { alike: self.industries[site] + class, industry: self.industries[site], class }
    }
}

/// The two middle values of each feature in each group, which give the median without any one member.
pub(super) struct Medians {
    sizes: Vec<usize>,
    middles: Vec<[[f32; 2]; 4]>,
}

impl Medians {
    pub fn new(n_groups: usize, sites: impl Iterator<Item = (Groups, Features)>, control: &Control) -> Result<Self> {
        let mut members = memory::filled(Vec::new(), n_groups)?;
        for (groups, features) in sites {
            control.check()?;
            for group in [groups.alike, groups.industry, Groups::EVERYONE] {
                memory::push(&mut members[group], features)?;
            }
        }
        let middles =
            control.quiet().map(&mut members, |members, _| Ok(from_fn(|feature| middle_pair(members, feature))))?;
        Ok(Self { middles, sizes: memory::collect(members.iter().map(Vec::len))? })
    }

    /// The lower median of a member's peers, for each feature; zero when it has too few.
    pub fn of_peers(&self, groups: Groups, own: Features) -> Features {
        let group = Groups::widen(&[groups.alike, groups.industry], |group| self.sizes[group]);
        if self.sizes[group] <= LEAST_FOR_A_MEDIAN {
            return [0.0; 4];
        }
        from_fn(|feature| {
            let [low, high] = self.middles[group][feature];
            if own[feature] <= low { high } else { low }
        })
    }
}

fn middle_pair(members: &mut [Features], feature: usize) -> [f32; 2] {
    let Some(rank) = members.len().checked_sub(2) else { return [0.0; 2] };
    let (_, low, above) = members.select_nth_unstable_by(rank / 2, |a, b| a[feature].total_cmp(&b[feature]));
    [low[feature], above.iter().map(|member| member[feature]).min_by(f32::total_cmp).unwrap_or(0.0)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Rng;

    #[test]
    fn a_site_is_set_against_the_narrowest_group_that_has_eight_others() {
        let mut rng = Rng::new(5);
        for n in 4..70 {
            let site = |_| Site { industry: ["a", "a", "a", "b"][rng.below(4)].into(), ..Site::default() };
            let sites: Vec<Site> = (0..n).map(site).collect();
            let capacities: Vec<f64> = (0..n).map(|_| [99.0, 100.0][rng.below(2)]).collect();
            let features: Vec<Features> = (0..n).map(|_| from_fn(|_| rng.below(20) as f32)).collect();
            let grouping = Grouping::new(&sites).unwrap();
            let groups = |site: usize| grouping.groups(site, capacities[site]);
            let members = (0..n).map(|site| (groups(site), features[site]));
            let medians = Medians::new(grouping.n_groups, members, Control::NONE).unwrap();
            for site in 0..n {
                let others: Vec<usize> = (0..n).filter(|&other| other != site).collect();
                let (mut industry, mut alike) = (others.clone(), others.clone());
                industry.retain(|&other| sites[other].industry == sites[site].industry);
                alike.retain(|other| industry.contains(other) && capacities[*other] == capacities[site]);
                let peers = [alike, industry].into_iter().find(|peers| peers.len() >= 8).unwrap_or(others);
                let mut values: Vec<f32> = peers.iter().map(|&peer| features[peer][1]).collect();
                values.sort_by(f32::total_cmp);
                let expected = values[(values.len() - 1) / 2];
                assert_eq!(medians.of_peers(groups(site), features[site])[1], expected);
            }
        }
    }
}
