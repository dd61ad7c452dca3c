/** What among these RBAC rules would let their holder list Secrets, enter pods or gain more rights. */
export const excessiveRights = (rules) =>
  rules
    .flatMap(({ resources, verbs }) => resources.flatMap((resource) => verbs.map((verb) => `${verb} ${resource}`)))
    .filter((right) => /\*|(list|watch) secrets|pods\/(?!log$)|nodes\/|token|role|impersonate/.test(right));
