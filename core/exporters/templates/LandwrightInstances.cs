// The rows of Instances.csv, as terrain trees or as objects.
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Landwright
{
    public static class InstanceBuilder
    {
        // A terrain tree cannot lean, and collides only by a capsule. Other instances become objects, up to this many.
        const int MaxObjects = 50000;

        // A terrain turns only those trees that have an LOD Group.
        static bool CanBeTree(GameObject prefab) =>
            prefab.GetComponent<LODGroup>() != null && prefab.GetComponentsInChildren<Collider>().All(collider => collider is CapsuleCollider);

        public static void CreateInstances(WorldExport world, Terrain[,] terrains, Transform parent)
        {
            var prefabs = world.assets.ToDictionary(asset => asset.name, asset => PrefabBuilder.GetOrCreatePrefab(world, asset));
            var treePrefabs = new HashSet<GameObject>(prefabs.Values.Where(prefab => prefab != null && CanBeTree(prefab)));
            var buildingNames = new HashSet<string>(world.assets.Where(asset => asset.kind == "building").Select(asset => asset.name));
            var prototypes = new List<GameObject>();
            var trees = terrains.Cast<Terrain>().ToDictionary(terrain => terrain, terrain => new List<TreeInstance>());
            Vector3 size = world.terrain_size_m.ToVector(), corner = world.files[0].position_m.ToVector();
            int objectCount = 0;
            foreach (string line in File.ReadLines(world.directory + world.instances).Skip(1))
            {
                // The last ten fields are numbers; the name before them may be quoted, and hold commas.
                string[] fields = line.Split(',');
                string name = string.Join(",", fields, 0, fields.Length - 10);
                if (name[0] == '"') name = name.Substring(1, name.Length - 2).Replace("\"\"", "\"");
                var prefab = prefabs[name];
                if (prefab == null) continue;
                float[] v = fields.Skip(fields.Length - 10).Select(text => float.Parse(text, CultureInfo.InvariantCulture)).ToArray();
                bool isTree = v[3] == 0 && v[5] == 0 && treePrefabs.Contains(prefab);
                if (!isTree && (buildingNames.Contains(name) || objectCount++ < MaxObjects))
                {
                    var instance = ((GameObject)PrefabUtility.InstantiatePrefab(prefab, parent)).transform;
                    instance.SetPositionAndRotation(v.ToVector(), new Quaternion(v[3], v[4], v[5], v[6]) * instance.rotation);
                    instance.localScale *= v[7];
                    continue;
                }
                if (!prototypes.Contains(prefab)) prototypes.Add(prefab);
                float x = (v[0] - corner.x) / size.x, z = (v[2] - corner.z) / size.z;
                int column = Mathf.Clamp((int)x, 0, world.tiles[0] - 1), row = Mathf.Clamp((int)z, 0, world.tiles[1] - 1);
                trees[terrains[column, row]].Add(new TreeInstance
                {
                    position = new Vector3(x - column, (v[1] - corner.y) / size.y, z - row),
                    rotation = Mathf.Repeat(2 * Mathf.Atan2(v[4], v[6]), 2 * Mathf.PI),
                    widthScale = v[7], heightScale = v[8], prototypeIndex = prototypes.IndexOf(prefab),
                    color = Color.white, lightmapColor = Color.white,
                });
            }
            foreach (var pair in trees)
            {
                pair.Key.terrainData.treePrototypes = prototypes.Select(prefab => new TreePrototype { prefab = prefab }).ToArray();
                pair.Key.terrainData.SetTreeInstances(pair.Value.ToArray(), false);
            }
            if (objectCount > MaxObjects)
                Debug.LogWarning((objectCount - MaxObjects) + " instances became upright terrain trees. Raise MaxObjects to keep their lean and colliders.");
        }
    }
}
