# Teaches Karmada to read a FlinkDeployment as the operator does. Apply it to the control plane; it takes the place of
# Karmada's bundled rules. The scripts are Lua 5.1 without string.gsub and string.rep, which Karmada forbids.
# Karmada runs each operation's script on its own, so operations that share code share one script, by YAML anchor.
apiVersion: config.karmada.io/v1alpha1
kind: ResourceInterpreterCustomization
metadata:
  name: flinkdeployment
spec:
  target:
    apiVersion: flink.apache.org/v1beta1
    kind: FlinkDeployment
  customizations:
    componentResource:
      luaScript: &spec |
        local MIB = 1024 * 1024
        local MAIN = 'flink-main-container'

        local function get(value, ...)
          for _, key in ipairs({ ... }) do
            if type(value) ~= 'table' then return nil end
            value = value[key]
          end
          return value
        end

        local function positive(value)
          local number = value ~= nil and tonumber(value)
          return number and number > 0 and number or nil
        end

        -- flinkConfiguration may be nested: keys join with dots, and lists with semicolons.
        local function flatten(source, prefix, flat)
          for key, value in pairs(source or {}) do
            if type(value) ~= 'table' then flat[prefix .. key] = tostring(value)
            elseif type(value[1]) == 'string' then flat[prefix .. key] = table.concat(value, ';')
            elseif value[1] == nil then flatten(value, prefix .. key .. '.', flat) end
          end
          return flat
        end

        local function items(text, separator)
          local found = {}
          for item in string.gmatch(text or '', '[^' .. separator .. ']+') do
            found[#found + 1] = string.match(item, '^%s*(.-)%s*$')
          end
          return found
        end

        -- Flink's map syntax: key:value,key:value
        local function entries(text)
          local map = {}
          for _, item in ipairs(items(text, ',')) do
            local key, value = string.match(item, '^(.-)%s*:%s*(.*)$')
            if key then map[key] = value end
          end
          return map
        end

        local function split(value)
          local number, unit = string.match(tostring(value), '^%s*([%d.]+)%s*(%a*)%s*$')
          return number, unit
        end

        local SUFFIXES = { [''] = 1, m = 0.001, k = 1e3, K = 1e3, M = 1e6, G = 1e9, T = 1e12,
          Ki = 1024, Mi = MIB, Gi = 1024 * MIB, Ti = MIB * MIB }

        -- A Kubernetes quantity.
        local function quantity(value)
          if value == nil or type(value) == 'number' then return value end
          local number, unit = split(value)
          if not (number and tonumber(number) and SUFFIXES[unit]) then return tonumber(value) end
          return tonumber(number) * SUFFIXES[unit]
        end

        local FLINK_UNITS = { [''] = 1, b = 1, bytes = 1 }
        for power, name in ipairs({ 'kibibytes', 'mebibytes', 'gibibytes', 'tebibytes' }) do
          local letter = string.sub(name, 1, 1)
          for _, unit in ipairs({ letter, letter .. 'b', name }) do FLINK_UNITS[unit] = 1024 ^ power end
        end

        -- Flink's syntax comes first: a whole number with a binary unit, so 2048m is 2 GiB. Otherwise it is a quantity.
        local function bytes(value)
          if value == nil or type(value) == 'number' then return value end
          local number, unit = split(value)
          if not number then return tonumber(value) end
          unit = string.lower(unit)
          if string.match(number, '^%d+$') and FLINK_UNITS[unit] then return tonumber(number) * FLINK_UNITS[unit] end
          local prefix, binary = string.match(unit, '^([kmgt]?)(i?)b?$')
          return prefix and quantity(number .. string.upper(prefix) .. binary)
        end

        -- Without a process size, Flink adds up the parts that it is given.
        local function processSize(config, role)
          local function size(name, default) return bytes(config[role .. '.memory.' .. name]) or default end
          -- Adds a part that takes a fraction of the sum, within bounds.
          local function with(name, rest, least, most)
            local fraction = tonumber(config[role .. '.memory.' .. name .. '.fraction'] or '0.1') or 0.1
            local part = math.floor(rest * fraction / (1 - fraction))
            return rest + math.min(size(name .. '.max', most), math.max(size(name .. '.min', least), part))
          end
          if size('process.size') then return size('process.size') end
          local flink = size('flink.size')
          if not flink and role == 'jobmanager' and size('heap.size') then
            flink = size('heap.size') + size('off-heap.size', 128 * MIB)
          elseif not flink and size('task.heap.size') and size('managed.size') then
            local framework = size('framework.heap.size', 128 * MIB) + size('framework.off-heap.size', 128 * MIB)
            local task = size('task.heap.size') + size('task.off-heap.size', 0)
            flink = with('network', framework + task + size('managed.size'), 64 * MIB, math.huge)
          end
          return flink and with('jvm-overhead', flink + size('jvm-metaspace.size', 256 * MIB), 192 * MIB, 1024 * MIB)
        end

        local function slots(config) return positive(config['taskmanager.numberOfTaskSlots']) or 1 end

        local function taskManagers(spec, config)
          local standalone = spec.mode == 'standalone'
          local replicas = positive(get(spec, 'taskManager', 'replicas'))
            or standalone and positive(config['kubernetes.internal.taskmanager.replicas'])
          if replicas then return replicas end
          -- A native session cluster starts TaskManagers only for the jobs that it is given.
          if not spec.job then return standalone and 1 or 0 end
          local parallelism = 0
          if standalone then
            for _, value in pairs(entries(config['pipeline.jobvertex-parallelism-overrides'])) do
              parallelism = math.max(parallelism, positive(value) or 0)
            end
          end
          parallelism = positive(parallelism) or positive(spec.job.parallelism) or positive(config['parallelism.default']) or 1
          return math.ceil(parallelism / slots(config))
        end

        -- What the pod asks for: Flink's container, and the sidecars of the shared and the role's template.
        local function request(spec, config, role, own, pods)
          local asked = {}
          for _, side in ipairs({ 'limits', 'requests' }) do
            for name, value in pairs(get(own, 'resources', side) or {}) do asked[name] = value end
          end
          if next(asked) == nil then
            local old = own.resource or {}
            asked = { cpu = old.cpu, memory = old.memory, ['ephemeral-storage'] = old.ephemeralStorage }
          end
          local prefix = 'kubernetes.' .. role .. '.cpu'
          local cpu = positive(quantity(asked.cpu)) or positive(config[prefix .. '.amount']) or positive(config[prefix])
          if role == 'taskmanager' then cpu = positive(config['taskmanager.cpu.cores']) or cpu or slots(config) end
          cpu = cpu or 1
          local memory = math.floor((bytes(asked.memory) or processSize(config, role) or 0) / MIB) * MIB

          local sidecars = {}
          for _, pod in ipairs(pods) do
            for _, container in ipairs(pod.containers or {}) do
              if container.name and container.name ~= MAIN then
                local sidecar = sidecars[container.name] or { requests = {}, limits = {} }
                for side, amounts in pairs(sidecar) do
                  for name, value in pairs(get(container, 'resources', side) or {}) do amounts[name] = quantity(value) end
                end
                sidecars[container.name] = sidecar
              end
            end
          end
          for _, sidecar in pairs(sidecars) do
            cpu = cpu + (sidecar.requests.cpu or sidecar.limits.cpu or 0)
            memory = memory + (sidecar.requests.memory or sidecar.limits.memory or 0)
          end

          asked.cpu = string.format('%.0fm', cpu * 1000)
          asked.memory = memory > 0 and string.format('%.0fMi', math.ceil(memory / MIB)) or nil
          -- One value that Karmada cannot read would keep the resource from the operator, which can say what is wrong.
          local readable = {}
          for name, value in pairs(asked) do readable[name] = quantity(value) and value end
          return readable
        end

        local function component(spec, config, role, own, replicas)
          local pods = { get(spec, 'podTemplate', 'spec') or {}, get(own, 'podTemplate', 'spec') or {} }
          local claim, selector, tolerations, priority = {}, {}, {}, nil
          for _, pod in ipairs(pods) do
            for key, value in pairs(pod.nodeSelector or {}) do selector[key] = value end
            for _, toleration in ipairs(pod.tolerations or {}) do tolerations[#tolerations + 1] = toleration end
            claim.hardNodeAffinity = get(pod, 'affinity', 'nodeAffinity', 'requiredDuringSchedulingIgnoredDuringExecution')
              or claim.hardNodeAffinity
            priority = pod.priorityClassName or priority
          end
          for key, value in pairs(entries(config['kubernetes.' .. role .. '.node-selector'])) do selector[key] = value end
          claim.nodeSelector = next(selector) and selector or nil
          claim.tolerations = next(tolerations) and tolerations or nil
          return {
            name = role,
            replicas = get(spec, 'job', 'state') == 'suspended' and 0 or replicas,
            replicaRequirements = {
              resourceRequest = request(spec, config, role, own, pods),
              nodeClaim = next(claim) and claim or nil,
              priorityClassName = priority,
            },
          }
        end

        function GetComponents(object)
          local spec = object.spec or {}
          local config = flatten(spec.flinkConfiguration, '', {})
          local jobManagers = positive(get(spec, 'jobManager', 'replicas')) or positive(config['kubernetes.jobmanager.replicas'])
          return {
            component(spec, config, 'jobmanager', spec.jobManager or {}, jobManagers or 1),
            component(spec, config, 'taskmanager', spec.taskManager or {}, taskManagers(spec, config)),
          }
        end

        -- Without the MultiplePodTemplatesScheduling gate there is one kind of pod, so each asks for the larger request.
        function GetReplicas(object)
          local replicas, largest, requirements = 0, {}, nil
          for _, part in ipairs(GetComponents(object)) do
            if part.replicas > 0 then
              replicas, requirements = replicas + part.replicas, part.replicaRequirements
              for name, value in pairs(requirements.resourceRequest) do
                if quantity(value) >= (quantity(largest[name]) or 0) then largest[name] = value end
              end
            end
          end
          -- No replicas but a request would make Karmada take a suspended job off its cluster, status and all.
          if replicas == 0 then return 0, nil end
          requirements.resourceRequest = largest
          requirements.namespace = get(object, 'metadata', 'namespace')
          return replicas, requirements
        end

        local REFERENCES = {
          configMap = 'ConfigMap', configMapRef = 'ConfigMap', configMapKeyRef = 'ConfigMap',
          secret = 'Secret', secretRef = 'Secret', secretKeyRef = 'Secret', nodePublishSecretRef = 'Secret',
          persistentVolumeClaim = 'PersistentVolumeClaim',
        }

        function GetDependencies(object)
          local spec = object.spec or {}
          local seen, found = {}, {}
          local function add(kind, name)
            if type(name) ~= 'string' or name == '' or seen[kind .. '/' .. name] then return end
            if kind == 'ServiceAccount' and name == 'default' then return end
            seen[kind .. '/' .. name] = true
            found[#found + 1] = { apiVersion = 'v1', kind = kind, namespace = object.metadata.namespace, name = name }
          end
          local function walk(node)
            for key, value in pairs(node) do
              if type(value) == 'table' then
                if REFERENCES[key] then add(REFERENCES[key], value.name or value.secretName or value.claimName) end
                walk(value)
              end
            end
          end

          add('ServiceAccount', spec.serviceAccount)
          for _, holder in ipairs({ spec, spec.jobManager or {}, spec.taskManager or {} }) do
            local pod = get(holder, 'podTemplate', 'spec') or {}
            walk(pod)
            add('ServiceAccount', pod.serviceAccountName)
            for _, secret in ipairs(pod.imagePullSecrets or {}) do add('Secret', secret.name) end
          end
          local config = flatten(spec.flinkConfiguration, '', {})
          for _, role in ipairs({ '', 'jobmanager.', 'taskmanager.' }) do
            add('ServiceAccount', config['kubernetes.' .. role .. 'service-account'])
          end
          add('ConfigMap', config['kubernetes.hadoop.conf.config-map.name'])
          for name in pairs(entries(config['kubernetes.secrets'])) do add('Secret', name) end
          for name in pairs(entries(config['kubernetes.persistent-volume-claims'])) do add('PersistentVolumeClaim', name) end
          for _, name in ipairs(items(config['kubernetes.container.image.pull-secrets'], ';')) do add('Secret', name) end
          for _, item in ipairs(items(config['kubernetes.env.secretKeyRef'], ';')) do add('Secret', entries(item).secret) end
          table.sort(found, function(a, b) return a.kind .. '/' .. a.name < b.kind .. '/' .. b.name end)
          return found
        end
    replicaResource:
      luaScript: *spec
    dependencyInterpretation:
      luaScript: *spec
    healthInterpretation:
      luaScript: &status |
        local function condition(status, name)
          for _, each in ipairs(status.conditions or {}) do
            if each.type == name then return each end
          end
        end

        -- An eviction deletes the old copy once the new one is healthy, so healthy means: as its current spec asks.
        function InterpretHealth(object)
          local status, job = object.status, (object.spec or {}).job
          if not status or object.metadata.deletionTimestamp then return false end
          local function current(name)
            local found = condition(status, name)
            return found and found.observedGeneration == object.metadata.generation and found.status
          end
          if current('Ready') then return current('Ready') == 'True' end
          -- A suspended or finished job has no Ready condition. It has settled when nothing is under way or stuck.
          if current('Reconciling') then return current('Reconciling') == 'False' and current('Stalled') == 'False' end

          -- The Apache operator writes none of these conditions, and an older CRD prunes them.
          if (status.error or '') ~= '' then return false end
          local lifecycle, state = status.lifecycleState, (status.jobStatus or {}).state
          if job and job.state == 'suspended' then
            -- Apache's observedGeneration stands still while a job stays suspended.
            return (lifecycle == 'SUSPENDED' or lifecycle == 'CREATED') and state ~= 'RUNNING' and state ~= 'CANCELLING'
          end
          if status.observedGeneration ~= object.metadata.generation or lifecycle ~= 'STABLE' then return false end
          if job and state == 'FINISHED' then return true end
          return status.jobManagerDeploymentStatus == 'READY' and (not job or state == 'RUNNING')
        end

        -- A copy's generations are its own. Adding both lets AggregateStatus translate them into the template's.
        function ReflectStatus(object)
          local status = object.status or {}
          local sent = (object.metadata.annotations or {})['resourcetemplate.karmada.io/generation']
          status.generation = object.metadata.generation
          status.resourceTemplateGeneration = sent and tonumber(sent)
          return status
        end

        -- Copies with a status, the most telling first: healthy before unhealthy, then by name.
        local function reporting(items)
          local copies = {}
          for _, item in ipairs(items or {}) do
            local status = item.status or {}
            if status.lifecycleState or status.jobStatus or status.conditions or status.error then
              copies[#copies + 1] = item
            end
          end
          table.sort(copies, function(a, b)
            if (a.health == 'Healthy') ~= (b.health == 'Healthy') then return a.health == 'Healthy' end
            return a.clusterName < b.clusterName
          end)
          return copies
        end

        function AggregateStatus(template, items)
          local chosen = reporting(items)[1]
          -- With no report, the template must not go on saying what it said last.
          template.status = chosen and chosen.status
          if not chosen then return template end

          local status = chosen.status
          local function translate(observed)
            if not (observed and status.resourceTemplateGeneration) then return nil end
            return status.resourceTemplateGeneration - (observed == status.generation and 0 or 1)
          end
          status.observedGeneration = translate(status.observedGeneration)
          for _, each in ipairs(status.conditions or {}) do each.observedGeneration = translate(each.observedGeneration) end

          local ready = condition(status, 'Ready')
          for _, item in ipairs(items) do
            local behind = (item.status or {}).resourceTemplateGeneration ~= status.resourceTemplateGeneration
            if ready and ready.status == 'True' and item ~= chosen and (item.health ~= 'Healthy' or behind) then
              ready.status, ready.reason = 'False', 'CopyNotReady'
              ready.message = 'The copy on ' .. item.clusterName .. ' is not ready'
            end
          end
          status.generation, status.resourceTemplateGeneration = nil, nil
          return template
        end
    statusReflection:
      luaScript: *status
    statusAggregation:
      luaScript: *status
